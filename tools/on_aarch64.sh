#!/usr/bin/env bash
# Runs Python for 64-bit Arm under qemu-user, with rushlight and pytest:
#
#     tools/on_aarch64.sh -m pytest tests/kernels
#
# It needs Debian with the package qemu-user. The first run fills .venv-aarch64 with Debian's
# Python and the dependencies' wheels. It installs nothing on the host.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
root=$project/.venv-aarch64

if [ ! -e "$root/python" ]; then
    mkdir -p "$root"/apt/{lists,archives}/partial
    touch "$root/apt/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
        -o "Dir::State=$root/apt" -o "Dir::State::status=$root/apt/status" -o "Dir::Cache=$root/apt")
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends python3 libstdc++6
    for package in "$root"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
    interpreter=$(readlink -f "$root/usr/bin/python3")
    python3 -m pip install --quiet --target "$root/packages" --only-binary :all: \
        --python-version "${interpreter##*python}" \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        "$project" pytest pytest-xdist scipy
    rm -r "$root/packages/rushlight"
    # With this script as `sys.executable`, child processes are emulated too.
    cat >"$root/python" <<END
#!/bin/sh
export PYTHONHOME="$root/usr" PYTHONPATH="$project/src:$root/packages\${PYTHONPATH:+:\$PYTHONPATH}"
exec qemu-aarch64 -L "$root" -cpu "\${QEMU_CPU:-neoverse-n1}" -0 "\$0" "$interpreter" "\$@"
END
    chmod +x "$root/python"
fi
exec "$root/python" "$@"
