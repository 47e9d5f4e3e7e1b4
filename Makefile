VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
GO_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)"

LINTER_VERSION := 2.15.0
OWN_LINTER := .tools/$(LINTER_VERSION)/golangci-lint
LINTER := $(if $(filter $(LINTER_VERSION),$(shell golangci-lint version --short 2>/dev/null)),golangci-lint,$(OWN_LINTER))
# Debian has no kube-apiserver. Without micromamba, its tests look on PATH.
KUBERNETES := $(if $(shell command -v micromamba),.tools/kubernetes/bin/kube-apiserver)
WEB_LINTERS := web/node_modules/.package-lock.json

.PHONY: build run test lint dist clean test-deps lint-deps bench-deps
# Installs share apt's lock, and tests that measure networks need the CPUs to themselves.
.NOTPARALLEL:

build:
	$(GO_BUILD) -o bin/huddle ./cmd/huddle

run: build
	@scripts/install-packages.sh run
	bin/huddle demo

# Some tests build and run the binary, whose changes Go's test cache cannot see.
test: test-deps $(KUBERNETES) lint
	GOOS=darwin $(GO_BUILD) -o /dev/null ./cmd/huddle
	go test -p 1 -count 1 -timeout 30m ./...

lint: lint-deps $(WEB_LINTERS) $(filter $(OWN_LINTER),$(LINTER))
	$(LINTER) run --allow-parallel-runners ./...
	npm --prefix web run lint

test-deps lint-deps bench-deps:
	@scripts/install-packages.sh $(@:-deps=)

$(OWN_LINTER):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINTER_VERSION)

.tools/kubernetes/bin/kube-apiserver:
	micromamba create --yes --quiet --prefix "$(CURDIR)/.tools/kubernetes" --channel conda-forge kubernetes-server etcd

$(WEB_LINTERS): web/package-lock.json
	npm --prefix web ci --no-audit --no-fund

dist:
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=huddle-$(VERSION)-$$os-$$arch; \
		echo "dist/$$name.tar.gz"; \
		GOOS=$$os GOARCH=$$arch $(GO_BUILD) -o dist/$$name/huddle ./cmd/huddle; \
		cp LICENSE README.md dist/$$name; \
		tar -C dist --owner=0 --group=0 -czf dist/$$name.tar.gz $$name; \
		if [ $$os = linux ] && command -v dpkg-deb >/dev/null; then deploy/debian/build.sh dist/$$name/huddle $(VERSION) $$arch dist; fi; \
		rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) huddle* > SHA256SUMS

clean:
	rm -rf bin dist .tools web/node_modules
