#!/bin/sh
# Installs the OpenStack libraries and MariaDB from Debian 12, unless they are there. Starts nothing.
set -eu
packages="python3-keystone python3-placement python3-glance python3-neutron python3-cinder python3-nova
	python3-pymysql mariadb-server-core mariadb-client-core iproute2 curl"
share=/usr/local/share/machinegraph-openstack

needs() {
	echo "The tests on OpenStack's real services need $1." >&2
	echo "They install OpenStack Zed and MariaDB with apt-get (600 MB), so a throwaway VM or container suits them. See docs/testing.md." >&2
	exit 1
}
system=$(if [ -r /etc/os-release ]; then . /etc/os-release && echo "$ID ${VERSION_ID-}"; else uname -s; fi)
[ "$system" = "debian 12" ] || needs "Debian 12, and this is $system"
[ "$(id -u)" = 0 ] || needs "root"

installed() { [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }
complete=yes
for package in $packages; do installed "$package" || complete=; done
if [ -n "$complete" ] && [ -x $share/usr/bin/nova-manage ] && [ ! -e $share/unfinished ]; then exit 0; fi

# While this file exists, packages may not start daemons. One that was already there is kept.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
	trap 'rm -f $policy' EXIT
	trap 'exit 1' INT TERM
	printf '#!/bin/sh\nexit 101\n' >$policy
	chmod +x $policy
fi

export DEBIAN_FRONTEND=noninteractive
apt-get update -q
apt-get install -qy --no-install-recommends $packages

# The API pipelines and the *-manage commands live in the *-common packages. Installing those would add
# system users and sudo rules, so they are only unpacked.
mkdir -p $share
cd $share
touch unfinished
apt-get download -q -o APT::Sandbox::User=root glance-common neutron-common cinder-common nova-common
for deb in *.deb; do
	dpkg-deb -x "$deb" .
	rm "$deb"
done
rm unfinished
