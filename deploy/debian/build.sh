#!/bin/sh
# usage: build.sh BINARY VERSION ARCH FOLDER, from the root of the checkout.
set -eu
umask 022
binary=$1 arch=$3 folder=$4
# A Debian version starts with a digit, which a commit's hash need not.
case ${2#v} in
[0-9]*.*) version=${2#v} ;;
*) version=0~$2 ;;
esac
version=$(echo "$version" | tr - +)
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"

install -D "$binary" "$root/usr/bin/huddle"
install -D -m 644 -t "$root/lib/systemd/system" deploy/systemd/*.service
install -D -m 644 -t "$root/usr/share/doc/huddle" README.md CHANGELOG.md docs/*.md deploy/prometheus/alerts.yml
install -D -m 644 LICENSE "$root/usr/share/doc/huddle/copyright"
install -D -m 644 deploy/debian/server.default "$root/etc/default/huddle-server"
install -D -m 644 deploy/debian/probe.default "$root/etc/default/huddle-probe"
install -d -m 700 "$root/etc/huddle"
for pair in bash:bash-completion/completions/huddle zsh:zsh/vendor-completions/_huddle fish:fish/vendor_completions.d/huddle.fish; do
	file=$root/usr/share/${pair#*:}
	mkdir -p "${file%/*}"
	go run ./cmd/huddle completion "${pair%:*}" >"$file"
done

install -D -t "$root/DEBIAN" deploy/debian/postinst deploy/debian/prerm
printf '%s\n' /etc/default/huddle-server /etc/default/huddle-probe >"$root/DEBIAN/conffiles"
cat >"$root/DEBIAN/control" <<END
Package: huddle
Version: $version
Architecture: $arch
Maintainer: The Huddle project
Section: net
Priority: optional
Suggests: postgresql (>= 14), openmpi-bin
Description: measures a cluster's network and places parallel jobs on it
 One program that is the server, the probe of each node, and the commands.
END
dpkg-deb --root-owner-group -Zgzip --build "$root" "$folder/huddle_${version}_$arch.deb" >/dev/null
echo "$folder/huddle_${version}_$arch.deb"
