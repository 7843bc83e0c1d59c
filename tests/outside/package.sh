#!/usr/bin/env bash
# Makes the tarball, builds the Debian package from it (unoptimised, to be quick), and runs the tutorial with the
# unpacked program once the source is gone. Nothing is installed on this machine.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
root=$folder/root

fail() {
    echo "$*"
    exit 1
}

quietly() {
    "$@" >"$folder/log" 2>&1 || fail "$(tail -40 "$folder/log")"$'\n'"Failed: $*"
}

quietly make -C build dist-gzip distdir=source
mv build/source.tar.gz "$folder"
tar -C "$folder" -xf "$folder/source.tar.gz"
unshipped=$(comm -23 <(git ls-files | sort) <(find "$folder/source" -type f -printf '%P\n' | sort))
[[ ! $unshipped ]] || fail "files.mk leaves these out of the tarball: $unshipped"

sed -En 's/^(build|test)://p' packages.txt | grep -oP ' \K(?!libc6-)\S+-dev' | while read -r package; do
    grep -q "^ ${package}[ ,]" debian/control || fail "debian/control does not build-depend on $package"
done

# The builtin dependency is build-essential, with a C++ compiler that is not needed.
quietly env -C "$folder/source" DEB_BUILD_OPTIONS="noopt nocheck noautodbgsym parallel=$(nproc)" DPKG_DEB_COMPRESSOR_LEVEL=1 \
    dpkg-buildpackage -b -uc --ignore-builtin-builddeps
rm -r "$folder/source"
deb=$(echo "$folder"/forecastd_*.deb)
dpkg-deb -R "$deb" "$root"

[[ $("$root/usr/bin/forecastd" --version) == "forecastd $(dpkg-deb -f "$deb" Version)" ]] ||
    fail "debian/changelog and configure.ac give different versions"
grep -qx /etc/forecastd.conf "$root/DEBIAN/conffiles" || fail "The configuration is not a conffile"
grep -qx 'ExecStart=/usr/bin/forecastd --config /etc/forecastd.conf' "$root/lib/systemd/system/forecastd.service" ||
    fail "The unit does not start the packaged program"
grep -qx 'ExecStart=/usr/bin/forecastd --worker --config /etc/forecastd.conf' \
    "$root/lib/systemd/system/forecastd-worker.service" || fail "The worker's unit does not start the packaged program"
for file in lib/systemd/system/forecastd.socket usr/share/doc/forecastd/{docs/tutorial.md,openapi.yaml}; do
    [[ -s $root/$file ]] || fail "The package lacks $file"
done

# actions_on UNIT SCRIPT ARGUMENT...: what one of the package's scripts does to a unit that it has never enabled. The
# script is told that systemd runs, and finds no program but stand-ins that write down their arguments.
actions_on() {
    : >"$folder/calls"
    PATH=$folder/stand-ins /bin/sh -c "$(sed "s|/run/systemd/system|$folder|" "$root/DEBIAN/$2")" "${@:2}"
    grep -wF "$1" "$folder/calls" | grep -oE '^(enable|(try-)?(re)?start|stop)' | xargs
}

mkdir "$folder/stand-ins"
for program in systemctl deb-systemd-{helper,invoke}; do
    install /dev/stdin "$folder/stand-ins/$program" <<STAND_IN
#!/bin/sh
echo "\$*" >>"$folder/calls"
[ "\$1" != debian-installed ]
STAND_IN
done
worker=forecastd-worker.service
[[ $(actions_on forecastd.service postinst configure) == "enable start" ]] || fail "Installing does not start the daemon"
[[ ! $(actions_on $worker postinst configure) ]] || fail "Installing enables or starts a worker"
[[ ! $(actions_on $worker prerm upgrade 9) ]] || fail "An upgrade stops a worker"
[[ $(actions_on $worker postinst configure 0.1) == try-restart ]] || fail "An upgrade does not restart a running worker"
[[ $(actions_on $worker prerm remove) == stop ]] || fail "Removing the package leaves a worker running"

page=$(zcat "$root/usr/share/man/man8/forecastd.8.gz" | sed 's/\\-/-/g; s/\\f.//g; s/\\&//g')
for option in $("$root/usr/bin/forecastd" --help | grep -oP '^ +(-\w, )?--\K[\w.-]+'); do
    grep -qE -- "^$option = |^\.BR? .*--$option( |$)" <<<"$page" || fail "The man page does not describe --$option"
done

FORECASTD=$root/usr/bin/forecastd tests/outside/tutorial.sh
echo "The package runs outside the checkout"
