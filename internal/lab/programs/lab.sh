#!/usr/bin/env bash
# A racked cluster made of network namespaces. Package lab writes this script into the lab's
# folder, beside "settings", "racks" (a host and its rack on each line) and "hosts" (as /etc/hosts).
#
#   hold                       build the lab, and remove it when standard input ends
#   exec HOST CMD...           run a command on a host
#   rsh HOST WORDS...          the same through a shell, as ssh does
#   shape HOST|RACK MBIT       change a link's rate, both directions
#   plug HOST RACK             connect a host
#   unplug HOST                silently drop all of a host's traffic
#   drop HOST ADDRESS          silently drop what an address sends to a host
#   limit HOST CPU_US BYTES    confine what starts on a host from now on
set -euo pipefail

dir=${BASH_SOURCE[0]%/*}
lab=${dir##*/}
switch=$lab-switch
PATH=$PATH:/usr/sbin:/sbin
read -r host_mbit uplink_mbit control_mbit flow_mbit control_subnet cpu_period_us burst_kb switch_queue_kb <"$dir/settings"

card_queue_kb=4096 # a real sender waits for its card; it does not drop
flow_buckets=256

# tbf NAMESPACE DEVICE MBIT QUEUE_KB
tbf() { tc -n "$1" qdisc replace dev "$2" root handle 1: tbf rate "$3mbit" burst "${burst_kb}kb" limit "$4kb"; }

shape() {
	if [[ $1 == rack* ]]; then
		tbf "$switch" "$1-up" "$2" "$switch_queue_kb"
		tbf "$switch" "$1-down" "$2" "$switch_queue_kb"
	else
		shape_card "$1" eth0 "$2"
	fi
}

# shape_card HOST DEVICE MBIT
shape_card() {
	tbf "$lab-$1" "$2" "$3" "$card_queue_kb"
	tbf "$switch" "$1-$2" "$3" "$switch_queue_kb"
}

# Flows are hashed to htb classes, since small kernels lack fq. Two that hash alike share one cap.
cap_flows() {
	local bucket
	{
		echo "qdisc add dev eth0 parent 1:1 handle 2: htb"
		for ((bucket = 1; bucket <= flow_buckets; bucket++)); do
			printf 'class add dev eth0 parent 2: classid 2:%x htb rate %smbit burst 16kb cburst 16kb quantum 16384\n' "$bucket" "$flow_mbit"
		done
	} | tc -n "$lab-$1" -batch -
	nsenter --net="/run/netns/$lab-$1" nft -f - <<-END
		table ip cap {
			chain out {
				type filter hook postrouting priority 0;
				meta priority set jhash ip daddr . tcp sport . tcp dport mod $flow_buckets offset $((0x20001))
			}
		}
	END
}

drop() {
	nsenter --net="/run/netns/$lab-$1" nft -f - <<-END
		table ip partition {
			chain in {
				type filter hook input priority 0;
				ip saddr $2 drop
			}
		}
	END
}

plug() {
	ip -n "$switch" link set "$1-eth0" master "$2"
	((control_mbit == 0)) || ip -n "$switch" link set "$1-eth1" master control
}

unplug() {
	ip -n "$switch" link set "$1-eth0" nomaster
	((control_mbit == 0)) || ip -n "$switch" link set "$1-eth1" nomaster
}

add_namespace() {
	echo "$1" >>"$dir/namespaces"
	ip netns add "$1"
	# No IPv6 chatter, no firewall on the bridges, no TCP memory from one run to the next.
	nsenter --net="/run/netns/$1" sysctl -qew net.ipv6.conf.default.disable_ipv6=1 \
		net.bridge.bridge-nf-call-iptables=0 net.ipv4.tcp_no_metrics_save=1
}

# add_card HOST DEVICE ADDRESS BRIDGE. Hosts send in lumps of at most half a burst.
add_card() {
	ip -n "$switch" -batch - <<-END
		link add $1-$2 type veth peer name $2 netns $lab-$1
		link set $1-$2 master $4 up
	END
	ip -n "$lab-$1" -batch - <<-END
		addr add $3/24 dev $2
		link set $2 gso_max_size $((burst_kb * 512)) up
		link set lo up
	END
}

# add_host HOST BRIDGE
add_host() {
	local address
	address=$(awk -v host="$1" '$2 == host { print $1 }' "$dir/hosts")
	add_namespace "$lab-$1"
	add_card "$1" eth0 "$address" "$2"
	((control_mbit == 0)) || add_card "$1" eth1 "$control_subnet.${address##*.}" control
}

# All namespaces share one ARP table, and hosts lose packets once it is full.
check_neighbour_table() {
	local setting=net.ipv4.neigh.default.gc_thresh3 room hosts
	room=$(sysctl -n $setting 2>/dev/null) || return 0
	hosts=$(wc -l <"$dir/hosts")
	((room >= hosts * hosts)) || { echo "this lab needs: sysctl -w $setting=$((hosts * hosts))" >&2 && exit 1; }
}

up() {
	local host rack
	mkdir "$dir/cgroup"
	add_namespace "$switch"
	ip -n "$switch" link add spine up type bridge mcast_snooping 0
	# A promiscuous bridge forwards a copy, which no longer belongs to the sender's socket.
	# Otherwise TCP would feel the switch's queues as its own and never overflow them.
	ip -n "$switch" link add control up promisc on type bridge mcast_snooping 0
	cut -d' ' -f2 "$dir/racks" | sort -u | while read -r rack; do
		ip -n "$switch" -batch - <<-END
			link add $rack up promisc on type bridge mcast_snooping 0
			link add $rack-up type veth peer name $rack-down
			link set $rack-up master $rack up
			link set $rack-down master spine up
		END
		((uplink_mbit == 0)) || shape "$rack" "$uplink_mbit"
	done
	add_host head spine
	while read -r host rack; do
		add_host "$host" "$rack"
		((host_mbit == 0)) || shape "$host" "$host_mbit"
		((control_mbit == 0)) || shape_card "$host" eth1 "$control_mbit"
		((flow_mbit == 0)) || cap_flows "$host"
	done <"$dir/racks"
}

# new_cgroup HOST CONTROLLER prints the folder. On v1 it lies inside the caller's own, whose limits so still hold.
new_cgroup() {
	local group=/sys/fs/cgroup/$lab-$1
	if [[ ! -f /sys/fs/cgroup/cgroup.controllers ]]; then
		group=/sys/fs/cgroup/$2$(awk -F: -v name="$2" '$2 ~ "(^|,)" name "(,|$)" { print $3 }' /proc/self/cgroup)/$lab-$1
	fi
	[[ -d $group ]] || { echo "$group" >>"$dir/$1.cgroups" && mkdir "$group"; }
	echo "$group"
}

limit() {
	local cpu memory
	cpu=$(new_cgroup "$1" cpu)
	memory=$(new_cgroup "$1" memory)
	new_cgroup "$1" cpuacct >/dev/null
	if [[ -f $cpu/cgroup.controllers ]]; then
		echo +cpu +memory >/sys/fs/cgroup/cgroup.subtree_control
		echo "$2 $cpu_period_us" >"$cpu/cpu.max"
		echo "$3" >"$memory/memory.max"
	else
		echo "$cpu_period_us" >"$cpu/cpu.cfs_period_us"
		echo "$2" >"$cpu/cpu.cfs_quota_us"
		echo "$3" >"$memory/memory.limit_in_bytes"
	fi
}

# end_processes SIGNAL TRIES NAMESPACE...
end_processes() {
	local try pids
	for ((try = 0; try < $2; try++)); do
		mapfile -t pids < <(printf 'netns pids %s\n' "${@:3}" | ip -force -batch -)
		((${#pids[@]})) || return 0
		kill "-$1" "${pids[@]}" 2>/dev/null
		sleep 0.1
	done
}

down() {
	local namespaces
	set +e
	mapfile -t namespaces <"$dir/namespaces"
	# A killed PostgreSQL would leave its shared memory behind, and a killed shim its job's cgroups.
	end_processes TERM 30 "${namespaces[@]}"
	end_processes KILL 50 "${namespaces[@]}"
	printf 'netns del %s\n' "${namespaces[@]}" | ip -force -batch -
	cat "$dir"/*.cgroups 2>/dev/null | while read -r group; do
		rmdir "$group" 2>/dev/null || { sleep 1 && rmdir "$group"; } # a dying process leaves its namespace first
	done
	rm -rf "$dir"
}

hold() {
	check_neighbour_table
	trap down EXIT
	trap '' PIPE
	up
	echo up
	read -r _ || true
}

# Like "ip netns exec", but with a host name, and without losing /sys/fs/cgroup.
# The command replaces this process, and so has its id.
run_on() {
	local group
	if [[ -f $dir/$1.cgroups ]]; then
		while read -r group; do echo $$ >"$group/cgroup.procs"; done <"$dir/$1.cgroups"
	fi
	# shellcheck disable=SC2016 # the inner shell expands these
	exec nsenter --net="/run/netns/$lab-$1" unshare --uts --mount --propagation slave sh -ec '
		hostname "$2"
		mount -n --bind "$1/hosts" /etc/hosts
		mount -n --rbind /sys/fs/cgroup "$1/cgroup"
		mount -n -t sysfs sysfs /sys
		mount -n --move "$1/cgroup" /sys/fs/cgroup
		shift 2
		exec "$@"' sh "$dir" "$@"
}

case $1 in
hold | shape | plug | unplug | drop | limit) "$@" ;;
exec) run_on "${@:2}" ;;
rsh) run_on "$2" setsid sh -c "${*:3}" ;;
*) echo "lab.sh: no command '$1'" >&2 && exit 2 ;;
esac
