FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN make build VERSION="$VERSION"

# There is no PostgreSQL in this image, so its server needs HUDDLE_DATABASE_URL.
FROM alpine:3.22
# A new named volume takes the owner of the folder that it is mounted on.
RUN adduser -D -u 10001 huddle && install -d -o huddle -g huddle -m 0700 /var/lib/huddle /var/lib/huddle-join
COPY --from=build /src/bin/huddle /usr/local/bin/huddle
USER 10001:10001
ENTRYPOINT ["huddle"]
