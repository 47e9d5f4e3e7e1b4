#!/bin/sh
# Installs the Debian packages that a task needs and this machine lacks.
set -eu
PATH=$PATH:/usr/sbin:/sbin
OLDEST_POSTGRESQL=14
missing=

# need PACKAGE CHECK...: the package is missing if the check fails.
need() {
	package=$1
	shift
	"$@" >/dev/null 2>&1 || missing="$missing $package"
}

# need_programs PACKAGE:PROGRAM...: a program counts however it was installed.
need_programs() {
	for pair; do
		need "${pair%:*}" command -v "${pair#*:}"
	done
}

# These are the places where huddle itself looks.
has_postgresql() {
	for program in postgres /usr/lib/postgresql/*/bin/postgres /usr/pgsql-*/bin/postgres /usr/local/pgsql/bin/postgres; do
		major=$("$program" --version | sed -n 's/.*(PostgreSQL) \([0-9]*\).*/\1/p')
		[ "${major:-0}" -lt $OLDEST_POSTGRESQL ] || return 0
	done
	return 1
}

has_mpi_headers() {
	echo '#include <mpi.h>' | mpicc -E -x c -
}

needs_of_run() {
	need postgresql has_postgresql
}

needs_of_lint() {
	need_programs nodejs:node npm:npm
}

needs_of_test() {
	needs_of_run
	needs_of_lint
	need libopenmpi-dev has_mpi_headers
	need_programs openmpi-bin:mpirun gcc:gcc chromium:chromium iproute2:ip nftables:nft util-linux:unshare procps:pgrep \
		docker-compose:docker-compose slurmctld:slurmctld slurmd:slurmd slurm-client:sbatch munge:munged git:git \
		lammps:lmp curl:curl python3:python3 mpich:mpiexec.mpich prometheus:promtool systemd:systemd-analyze dpkg:dpkg-deb
	need libfaketime ls /usr/lib/*/faketime
}

needs_of_bench() {
	needs_of_test
	need_programs iperf3:iperf3 wrk:wrk slurmrestd:slurmrestd
	need libsimgrid-dev command -v smpirun
	need python3-torch /usr/bin/python3 -c "import torch"
	need slurm-wlm-jwt-plugin ls /usr/lib/*/slurm-wlm/auth_jwt.so
}

fail() {
	echo "$*" >&2
	exit 1
}

case ${1:-} in
run | lint | test | bench) "needs_of_$1" ;;
*) fail "usage: $0 run|lint|test|bench" ;;
esac
[ -n "$missing" ] || exit 0

command -v apt-get >/dev/null ||
	fail "There is no apt here. Install your system's equivalents of these Debian packages, and try again:$missing"
install=$(dirname "$0")/apt-install.sh
sudo=
if [ "$(id -u)" -ne 0 ]; then
	sudo="sudo -n"
	$sudo true 2>/dev/null ||
		fail "Installing needs root, and sudo is missing or wants a password. Run this, and try again: sudo $install$missing"
fi
echo "Installing:$missing" >&2
# shellcheck disable=SC2086 # The lists are meant to split into words.
exec $sudo "$install" $missing
