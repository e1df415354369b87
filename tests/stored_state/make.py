#!/usr/bin/env python3
"""usage: make.py JAIL ARCHIVE

Has the binary JAIL store one of everything, and packs the home that results into ARCHIVE, a
.tar.gz, since git keeps no whiteouts, extended attributes, modes or times. It needs root to make
namespaces, in which JAIL runs as an ordinary user, at the paths that the tests use.

The projects are on a tmpfs, and their inode numbers are listed in ~/inodes: jail knows a file that
it has not read by its inode number, and restore.py can get the same numbers from a tmpfs.
"""
import os
import pty
import subprocess
import sys
import tempfile
import time

USER = 61000
HOME = "/srv/scratch/stored/home"
SERVICE = "/srv/scratch/service"
ENVIRONMENT = {"HOME": HOME, "PATH": f"/srv/build:{HOME}/bin:/usr/bin:/bin", "LANG": "C.UTF-8",
               "TERM": "xterm", "SSL_CERT_FILE": f"{SERVICE}/ca.pem"}
AS_USER = {"user": USER, "group": USER, "extra_groups": [], "env": ENVIRONMENT}

NAMESPACES = f"""
    hostname machine
    ip link set lo up
    echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start
    mount -t tmpfs -o mode=755 none /srv
    mkdir /srv/build /srv/mocks /srv/scratch
    cp "$1" /srv/build/jail
    cp "$2"/*.py /srv/mocks
    chmod -R a+rX /srv
    mount --bind "$3" /srv/scratch
    mkdir -p {HOME}/src {SERVICE}
    chown -R {USER}:{USER} /srv/scratch
    mount -t tmpfs -o mode=755,uid={USER},gid={USER} none {HOME}/src
    echo tester:x:{USER}:{USER}:Tester:/nonexistent:/bin/sh > /srv/passwd
    echo 127.0.0.1 localhost a.test b.test > /srv/hosts
    mount --bind /srv/passwd /etc/passwd
    mount --bind /srv/hosts /etc/hosts
    mount -t tmpfs none /tmp
    mount -t tmpfs none /run
"""

SET_UP = rf"""
    git config --global user.name Tester
    git config --global user.email tester@example.com
    mkdir -p ~/bin ~/.config/jail/profiles ~/notes
    echo note > ~/notes/note
    printf '#!/bin/sh\nexec sh -c "$1"\n' > ~/bin/acme
    chmod +x ~/bin/acme
    echo "command.names = ['acme']" > ~/.config/jail/profiles/acme.toml
    echo "network.allow_private = ['*']" > ~/.config/jail/config.toml
    cat > ~/.config/jail/profiles/login.toml <<END
network.allow = ['a.test', 'b.test']
[[oauth]]
name = 'acme'
file = '~/.acme/login.json'
token_url = 'https://b.test/token'
token = [
  {{ key = 'access', field = 'access_token', hosts = ['a.test'] }},
  {{ key = 'refresh', field = 'refresh_token' }},
]
END
    for project in recorded held drafted copied forked killed granted; do
        git init -q -b main --template= ~/src/$project
        cd ~/src/$project
        mkdir folder
        echo one | tee changed deleted folder/old > .envrc
        git add -A
        git commit -qm first
    done
    cd {SERVICE}
    new='openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256'
    $new -subj /CN=authority -keyout ca.key -out ca.pem 2>/dev/null
    $new -subj /CN=service -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
        -addext basicConstraints=CA:false -addext subjectAltName=DNS:a.test,DNS:b.test 2>/dev/null
"""

RUNS = r"""
    edit='echo two > changed; rm deleted; rm -r folder; mkdir folder; echo new > folder/new
        echo true > script; chmod 755 script; ln -s changed link; echo odd > "$(printf "\377")"'
    commit='git add -A; git commit -qm second'

    cd ~/src/recorded
    jail --snapshot --name edit sh -ec "$edit; $commit"
    jail --snapshot --name mistake sh -c 'echo kept > undone'
    jail undo --yes mistake

    cd ~/src/held
    jail --name plant sh -ec 'echo two > .envrc; git config core.pager planted'
    jail --name commit sh -ec 'git update-ref refs/heads/side $(git commit-tree -p HEAD -m side $(
        echo "100644 blob $(echo three | git hash-object -w --stdin)	.envrc" | git mktree))'

    cd ~/src/drafted
    jail --draft --name idea sh -ec "$edit; $commit"
    cd ~/src/copied
    jail --draft --name copy sh -ec "$edit"

    cd ~/src/forked
    jail --draft --name origin sh -ec 'echo two > changed; rm deleted; echo origin > ~/memory'
    jail snapshot origin ready
    jail fork origin --name branch -- sh -c 'echo three > changed; echo branch >> ~/memory'
    jail wait branch

    cd ~/src/granted
    printf "env.set.FROM_PROJECT = 'trusted'\n" > .jail.toml
    jail trust --yes
    jail allow --save saved.test
    jail allow --save ~/notes
    echo secret > .env
    jail sh -c 'echo full > ~/memory'
    jail --isolation landlock sh -c 'echo landlock > ~/memory'
    jail -p acme acme 'echo agent > ~/memory'
    jail -p login curl -s -d grant_type=authorization_code -d code=1 https://b.test/token
    jail wait $(jail -d --name detached sh -c 'echo last words; exit 3') || test $? = 3
"""


def shell(script):
    subprocess.run(["sh", "-ec", script], check=True, stdin=subprocess.DEVNULL, **AS_USER)


def show_secrets_to_agent():
    """The question is asked only on a terminal."""
    ours, theirs = pty.openpty()
    run = subprocess.Popen(["setsid", "--ctty", "jail", "-p", "acme", "acme", "true"], stdin=theirs,
                           stdout=theirs, stderr=theirs, cwd=f"{HOME}/src/granted", **AS_USER)
    screen = b""
    while b"Let acme read it" not in screen:
        screen += os.read(ours, 4096)
    time.sleep(1)
    os.write(ours, b"y\n")
    assert run.wait(60) == 0


def kill_a_run():
    script = "echo two | tee changed > .mcp.json; echo ready; sleep 600"
    run = subprocess.Popen(["jail", "--snapshot", "--name", "victim", "sh", "-c", script],
                           stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                           cwd=f"{HOME}/src/killed", **AS_USER)
    assert run.stdout.readline() == b"ready\n"
    run.kill()
    run.communicate()


def make(jail, archive, scratch):
    mocks = os.path.join(os.path.dirname(os.path.abspath(__file__)), "../mocks")
    with open(archive, "wb") as output:
        subprocess.run(["sh", "-ec", NAMESPACES, "sh", jail, mocks, scratch], check=True)
        os.chdir("/")
        shell(SET_UP)
        os.chown(f"{HOME}/src/copied", USER, USER + 1)  # Its draft cannot be an overlay then.
        service = subprocess.Popen(["python3", "/srv/mocks/broker_service.py", SERVICE, "true"],
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, **AS_USER)
        service.stdout.readline()
        shell(RUNS)
        show_secrets_to_agent()
        kill_a_run()
        shell(r"cd ~/src; find . -mindepth 1 -printf '%i %P\0' > ~/inodes")
        subprocess.run(["tar", "--create", "--gzip", "--format=posix", "--sort=name", "--xattrs",
                        "--xattrs-include=user.*", "--numeric-owner", "--directory", HOME, "."],
                       stdout=output, check=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    os.umask(0o022)
    if os.getpid() == 1:
        make(*sys.argv[1:], os.environ["SCRATCH"])
    else:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            sys.exit(subprocess.call(["unshare", "--mount", "--net", "--pid", "--ipc", "--uts",
                                      "--kill-child", "--mount-proc", sys.executable, *sys.argv],
                                     env={**os.environ, "SCRATCH": folder}))
