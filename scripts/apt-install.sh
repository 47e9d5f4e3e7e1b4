#!/bin/sh
# Installs Debian packages, as root, for their programs alone: no question is
# asked, no PostgreSQL cluster is created, and no new service runs, now or at boot.
set -eu
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 PATH="$PATH:/usr/sbin:/sbin"
POLICY=/usr/sbin/policy-rc.d
NO_CLUSTER=/etc/postgresql-common/createcluster.d/huddle.conf

new_services=
for service in munge slurmctld slurmd slurmrestd prometheus; do
	command -v "$service" >/dev/null || new_services="$new_services $service"
done

temporary=$NO_CLUSTER
# shellcheck disable=SC2086 # The list is meant to split into words.
trap 'rm -f $temporary' EXIT
trap 'exit 1' HUP INT TERM

mkdir -p "$(dirname $NO_CLUSTER)"
echo 'create_main_cluster = false' >$NO_CLUSTER
# An administrator's own policy stays in force.
if [ ! -e $POLICY ]; then
	temporary="$temporary $POLICY"
	printf '#!/bin/sh\nexit 101\n' >$POLICY
	chmod +x $POLICY
fi

# One broken source need not stop an install from the others.
apt-get -qq update </dev/null || true
apt-get -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold install "$@" </dev/null

for service in $new_services; do
	command -v "$service" >/dev/null || continue
	if [ -d /run/systemd/system ]; then
		systemctl disable --now "$service"
	elif [ -e "/etc/init.d/$service" ]; then
		update-rc.d "$service" disable
	fi
done
