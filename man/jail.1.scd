jail(1)

# NAME

jail - run an agent or any other command in a sandbox

# SYNOPSIS

*jail* [_OPTION_...] [*--*] [_COMMAND_ [_ARG_...]]

*jail* _SUBCOMMAND_ [_ARG_...]

# DESCRIPTION

*jail* runs _COMMAND_, or your shell, so that it can change the project and a
private home, read the system and the tools on your PATH, and reach the hosts
that a profile allows. Your other files, your processes and the rest of the
network are out of its reach, and nothing that it starts outlives the run. No
privilege is needed. If a layer of the sandbox cannot be set up, nothing runs.

A _run_ is one start of jail, and a _session_ is a run as other terminals address
it. A _host_ is always a network host. A _profile_ is a file of settings, and a
_grant_ is a path, host or port that a run is allowed.

The _project_ is the git work tree around the current directory, or else that
directory. It keeps its path. It is never /, your home or a folder above it:
there, the command starts in its private home, and jail says so.

The _private home_ has your home's path and persists, one for each agent and
repository. A known agent, such as *claude* or *codex*, gets its built-in profile
by the command's name. See *jail-profile*(5).

Options end at the first word that is not one, and the rest reaches the command
unchanged, with no shell between. After *--*, a word is always a program and
never a subcommand; use that form in scripts.

Standard output belongs to the command. Jail writes to standard error, and only
if something was refused, hidden, held or changed.

# OPTIONS

An option that adds to a list can be repeated. Most stand for the profile key
that is named in brackets.

## Profiles and the project

*-p*, *--profile* _NAME_|_FILE_
	Add a profile. A file has a / or ends in .toml. A name is never looked up in
	the project.

*-C*, *--project* _DIR_
	Use _DIR_ as the project.

## Network

*--allow* _HOST_[:_PORT_]
	Let the command reach a host; without a port, on 80 and 443. \*.example.com
	is every name below example.com. [network.allow]

*--allow-server* _NAME_=_HOST_
	Let one MCP server that has a jail of its own reach a host. [mcp.allow]

*--accept-key* _FINGERPRINT_
	Let a key that was typed inside go to a model's host. The refusal names its
	fingerprint. [network.accept_keys]

*--accept-login* _HOST_
	Let the command log in at a host, without a question. [network.accept_logins]

*--registry* _NAME_=_URL_
	Allow a package repository, and send it the login that your Maven or Gradle
	settings have under that name. [toolchains.registries]

*--deny* _HOST_
	Refuse a host, whatever allows it. [network.deny]

*--offline*
	Refuse every host. [network.offline]

*--publish* [_HOSTPORT_:]_PORT_
	Make a TCP port inside reachable on your machine's loopback. [network.publish]

*--host-port* _PORT_
	Make a TCP port on your machine's loopback reachable as localhost:_PORT_
	inside. [network.host_ports]

*--ask*, *--no-ask*
	Ask before refusing a host that no profile names, or do not. The default is to
	ask on a terminal, unless *CI* is set. What a rule marks as "ask" also waits
	without a terminal, for *jail answer*; *--no-ask* refuses it. [network.ask]

## Files

*--read* _PATH_
	Show a file or folder, read-only. A relative path counts from the current
	directory. [filesystem.read]

*--write* _PATH_
	Show a file or folder, writable. [filesystem.write]

*--hide* _PATTERN_
	Make the files that match a gitignore pattern unreadable. [filesystem.hide]

*--unhide* _PATTERN_
	Let the command read files that would be hidden, such as an untracked .env.
	\[filesystem.unhide]

*--show-key* _KEY_
	Show the real value of one key in the project's .env files, whose secret
	values are otherwise placeholders. _FILE_:_KEY_ names one file. [masks.show]

*--read-only*
	The project cannot be written. [filesystem.project]

*--draft*
	The project is copy-on-write: your files do not change until *apply*. With
	*--name*, an earlier draft of that name is resumed. [filesystem.project]

*--snapshot*, *--no-snapshot*
	Record what the run changes, for *undo*; or do not. It is on for agents.
	\[filesystem.snapshot]

*--ephemeral*
	Use a private home that is thrown away at exit. [home.ephemeral]

## Environment and terminal

*--env* _NAME_[=_VALUE_]
	Pass one of your variables, or set one. Other variables stay out unless a
	profile passes them. [env.pass, env.set]

*--expose-setting* _NAME_
	Let in a secret of the agent's settings, by the dotted key or the file that
	jail names at the start. _NAME_ is a shell pattern. [settings.expose]

*--acp*
	The command speaks the Agent Client Protocol to an editor. Relay it, and keep the
	editor from reading, writing or running anything for the command. The built-in
	profiles know their agents' own ACP modes. [editor.acp]

*--clipboard*
	Let the command read and set the clipboard through the terminal (OSC 52).
	\[terminal.clipboard]

*--isolation* *full*|*gvisor*|*landlock*
	With *gvisor*, run the command on a second kernel. With *landlock*, run without
	namespaces, on a machine that forbids them, which is weaker. See *ISOLATION*. \[isolation]

*--root* _DIR_|_TAR_
	Run on this prepared system, such as *mmdebstrap*(1) or *docker export*
	makes, in place of your machine's /usr, /etc and /opt. With *-p apt*, *sudo*
	works inside and changes a private layer over either system. \[system.root]

## Sessions

*--name* _NAME_
	Name the session. No other that is running may have the name.

*-d*, *--detach*
	Run the command in the background, on a terminal of its own that has the size
	of yours. Return once it
	has started, and print the session's id.

*--attach*
	The same, and attach to it.

*--on* ssh://[_USER_@]_HOST_[:_PORT_] | k8s://_NAMESPACE_
	Run on another machine, through your *ssh*, or as a Kubernetes Job, through your
	*kubectl*. The result comes back as a draft. A Job needs *kubernetes.image*.
	The status is 125 if the machine cannot be reached, or the pod does not start or
	is lost. A result that could not be fetched waits for *reconnect*. [remote.on]

## Limits

A limit covers the command and everything that it starts. _DUR_ is such as 90s,
20m or 1h30m, and _SIZE_ such as 512M or 4G. A bare number is seconds or bytes.
*none* lifts a limit.

*--timeout* _DUR_
	End the command after this long, with SIGTERM and 5 seconds later SIGKILL.
	\[limits.timeout]

*--idle-timeout* _DUR_
	End it when it has been silent for this long. On a terminal, anything typed
	or shown counts as activity, and otherwise any *write*(2). [limits.idle_timeout]

*--memory* _SIZE_
	Limit its memory. The largest process is killed. [limits.memory]

*--processes* _N_
	Limit its processes and threads. [limits.processes]

*--cpus* _N_
	Limit the CPUs that it uses at one time. [limits.cpus]

## Output

*--report* _FILE_
	Write a JSON summary at exit, with *version*, *session*, *exit_code*,
	*signal*, *duration_ms*, *denied_hosts*, *held_paths*, *limit_hit* and
	*log_head*. _FILE_ may be /dev/fd/_N_. None is written after a wrong option or
	profile, but an earlier report there is removed, unless a symlink leads to it. If
	jail is killed, a file there is the command's own.

*-q*, *--quiet*
	Say nothing but errors and limits that were hit.

*-v*, *--verbose*
	Describe the jail at the start.

*-h*, *--help*
	Print a summary. *jail run --help* lists every option, and each subcommand
	has its own.

*--version*
	Print the version.

# SUBCOMMANDS

Those that list or report take *--json*, and those that work on a project take
*-C*. _SESSION_ is a session's name, or the start of its id. Left out, it is this
project's latest, and a running one comes before one that has ended.

## Running and asking

*run* [_OPTION_...] [_COMMAND_...]
	Run a command. This is the default.

*explain* [_OPTION_...] [*--policy* _FILE_] [_COMMAND_...]
	Show what that run would get, and which profile line grants each thing. The
	command does not run. With *--policy*, this and *why* answer as if _FILE_ were
	the org policy, and run no program on your machine.

*why* [_OPTION_...] [*--policy* _FILE_] [*--writing*] [*--method* _METHOD_] _PATH_|_HOST_[:_PORT_]|_URL_
	Say whether a run gets it (exit 0) or not (exit 1), by which rule, and how to
	change that. A path has a / or starts with . or ~. *--writing* asks about writing a path, and *--method* names the
	method for a URL; the default is GET. Inside a jail, the answer is about that jail.

*learn* [_OPTION_...] [*-o*, *--output* _FILE_] _COMMAND_...
	Run the command, still confined, and write a profile for the hosts and paths
	that it lacked, to _FILE_ or standard output. Credential stores are flagged and
	never proposed. With the same file for *-p* and *-o*, it adds to that file.
	Exits with the command's status.

*mcp* [_OPTION_...]
	Serve the Model Context Protocol on standard input and output, with tools that
	run commands in a jail. The client cannot change the options. Writes are recorded
	for *undo*. When its input ends, or on a signal to stop, it ends its jails and
	exits 0.

*log* [_SESSION_|_FILE_] [*-f*, *--follow*] [*--verify*] [*--head* _HASH_] [*--path*] [*--list*] [*--missing*] [*--html* _FILE_] [*--service* _NAME_]
	Show a session's audit log. *--follow* goes on until the session ends.
	*--verify* checks the hash chain. It exits 0 for *intact* or *live*, and 1 for
	*broken*, *unfinished* (no exit record) or *torn* (an incomplete last line).
	*--head* also checks that it ends at the report's *log_head*.

	*--path* prints where the log
	is, *--list* lists this project's, and *--html* writes a timeline. *--service*
	shows a service's output instead. *--missing* prints the entries that an org
	policy in report mode lacks, from all your logs or from those that you name.

## Sessions

*sessions* [*--all*]
	List your sessions. *--all* adds those that have ended. A port in brackets has
	a server inside, and is not published. The states are *starting*, *running*,
	*asking* (a question waits), *paused*, *suspended* (by your shell), *stopping*,
	*unresponsive*, *disconnected* (from another machine), *ended* and *dead* (jail was killed).

*attach* [_SESSION_] [*--read-only*] [*--detach-key* _KEY_]
	Show a session on this terminal. Ctrl-\\ detaches; *--detach-key* or
	*JAIL_DETACH_KEY* names another control key, such as C-q. With *--read-only* you
	neither type nor resize. If the command ends, exit with its status.

*enter* _SESSION_ [*--* _COMMAND_...]
	Run your shell, or a command, in a session's jail, and exit with its status.

*send* _SESSION_ [_TEXT_] [*--enter*] [*--key* _KEY_]... [*--paste*] [*--stdin*]
	Type text into a session, and then keys. Text of several lines goes as one
	paste, and *--stdin* reads up to 128 KiB. _KEY_ is a character, Enter, Tab,
	Escape, Space, Backspace, Up, Down, Left, Right, Home, End, PageUp, PageDown,
	Insert, Delete or F1 to F12, and may have C-, M- or S- in front.

*capture* [_SESSION_] [*--scrollback*] [*--styled*] [*--join*]
	Print a session's screen, or the last one of a named or detached session that
	has ended. *--scrollback* adds what scrolled off, *--styled* keeps colours, and
	*--join* joins wrapped rows.

*wait* [_SESSION_] [*--for* _REGEX_] [*--scrollback*] [*--timeout* _DUR_]
	Wait for a session's end and exit with its status, or wait for text on its
	screen and print the match. _REGEX_ is as for *grep -E*, with \\d and \\n.
	Exits 124 when the time is up, and 1 if the text never came.

*signal* _SESSION_ _SIG_ [*--group*]
	Send a signal to the command, or to its process group.

*pause* [_SESSION_], *resume* [_SESSION_]
	Stop every process of a session, and continue them.

*stop* [_SESSION_] [*--grace* _DUR_]
	Send SIGTERM to every process, and SIGKILL after 5 seconds or _DUR_. It fails
	for a run on another machine that is disconnected.

*publish* [_SESSION_] [_HOSTPORT_:]_PORT_ [*--remove*]
	Open a port of a running session on your machine's loopback, or close it. The
	default is the session of this project that has a server on that port.

*allow* [*--session* _SESSION_] [*--save*|*--revoke*] [*--read*|*--write*|*--key*] _HOST_|_PATH_|_FINGERPRINT_
	Grant a host, a path or a key that was typed inside to a running session.
	*--save* remembers it for this project, and *--revoke* forgets it.
	*localhost:*_PORT_ opens that port of your machine.

*allow* [*--session* _SESSION_] [*--save*|*--revoke*] *--server* _NAME_ _HOST_
	The same for one MCP server that has a jail of its own. The command does not
	get the host.

*allow* [*--revoke*] *--show-key* _KEY_
	Remember the option *--show-key* for this project's later runs, or forget it.

*questions*
	List the questions that wait, in all of your sessions.

*answer* _ID_ *yes*|*no* [*--always*]
	Answer one. With *--always*, a yes to a host or a key holds for the
	project's later runs, and a no stops such questions in that session. It does
	not work inside a jail.

*reconnect* [_SESSION_] [*--abandon* [*--yes*]]
	Connect again to a run that was started with *--on*, and fetch its result when
	it ends. A session with a terminal goes on in the background. Any other prints
	its output, and exits with its status. *--abandon* gives the run and its result
	up, for a machine that is gone.

*host-run* _NAME_
	From inside a jail, ask for a *host_command* to be run outside. Exits with
	its status, or 125 if it is refused.

*clean* [*--older-than* _DUR_] [*--held*] [*--system*] [*--containers*] [*--yes*]
	Show sessions, private homes, system layers, logs and undo records that have been unused
	for 30 days or _DUR_, and offer to remove them. Only *--held* adds
	unreviewed changes. With *--system*, show only this project's system layer,
	whatever its age. With *--containers*, show only the images and volumes of
	*-p docker*, whatever their age. Drafts are removed only by *discard*.

If a session does not answer within 20 seconds, a subcommand says so and exits
125. *wait*, *attach*, *enter* and *stop* go on waiting.

## Changes

Files that your git, editor or agent runs by itself, such as hooks, .git/config
and .vscode, are guarded. What a run writes there is held for your review, and so
is all of a draft. *--yes* skips the question. A file that conflicts with a change
of yours is replaced only with *--force*. The status is 1 after a conflict or a no.

Without a seccomp listener, as on WSL2, or with filesystem.monitor = false,
a run's writes go to a draft. That is applied when the run ends, or sooner by *apply*.

*changes* [_SESSION_] [*--patch*] [*--against* _OTHER_] [*--all*] [*--* _PATH_...]
	List what a run changed and what was held. *--patch* prints a patch for
	*git-apply*(1), which only describes secret files, empty folders and paths in
	.git or outside the project. *--against* compares with another session or snapshot. *--all* lists the
	records, drafts and snapshots.

*apply* [_SESSION_] [*--yes*] [*--force*] [*--branch* _NAME_] [*--* _PATH_...]
	Put held changes or a draft in the project. A draft's files and branches are
	merged with yours, and a conflict changes nothing. *--branch* puts the draft on a
	new branch instead, and leaves the work tree alone. A held file over 1 MiB, the
	removal of a masked file, and a draft's guarded or masked files must be named or
	confirmed; *--yes* leaves them out. An edit that drops a masked file's secret
	value needs *--force*.

*apply* [_SESSION_] *--conversation* [*--yes*] [*--force*]
	Pass a run's conversation and memory to the agent outside the jail, as new files or
	additions, and without permissions. *--force* also appends to a conversation that
	you have continued outside meanwhile.

*discard* [_SESSION_|_SNAPSHOT_] [*--yes*] [*--* _PATH_...]
	Drop held changes, a draft or a snapshot.

*undo* [_SESSION_] [*--yes*] [*--force*] [*--revert*] [*--* _PATH_...]
	Roll back what a recorded run changed. A branch on which you have
	built on the run's commits stays; *--revert* adds a revert commit to it, and
	needs git 2.38. With paths, refs stay; with the path .git, only refs and the
	index go back. *--force* never overrides a conflict in a ref.

*snapshot* _SESSION_ _NAME_
	Keep a session's present files and home under a name.

*fork* _SESSION_|_SNAPSHOT_ *--name* _NEW_ [_OPTION_...] [*--* _COMMAND_...]
	Start a new, detached session on a copy of those files. It inherits the
	command and options, except for published ports and the values of *--env*.

*fork* _SESSION_ *--live* *--name* _NEW_
	Copy the running processes too, and print the new session's id. _SESSION_ must
	run with *--isolation gvisor*. No command or other option can be given. If it
	fails, the status is 125 and the original runs on.

## Profiles

*profiles* [*list* | *show* _NAME_ | *check* [*--policy*] _FILE_]
	List the profiles, print one, or check one for mistakes. With *--policy*,
	_FILE_ is an org policy.

*profiles import* _FILE_
	Print a profile for sandbox-runtime's settings, or for the sandbox block of
	Claude Code's, and name each setting that has no counterpart. A restriction that
	jail cannot express is an error.

*trust* [*--yes*] [*--revoke*] [_FILE_]
	Show what this project's .jail.toml grants, and accept it as it is now. Until
	then, and again after any change, only its lines that take something away
	count. *--revoke* takes the trust back. With _FILE_, accept a profile or a file of
	settings that a jailed command could have changed.

## The machine

*shims* *install*|*remove* [_COMMAND_...]
	Make *claude*, *codex* and the other agents on your *PATH* start in a jail when
	they are typed without *jail*, or stop that. Run by root, it does so for every
	user and every agent that has a profile.

*doctor* [*--apparmor-profile*]
	Try each kernel layer, the state folder and the configuration of a run in this
	directory, and name what is wrong and the fix. Exits 0 if a
	full jail starts, and else 1. *--apparmor-profile* instead prints the profile
	that this binary needs where AppArmor restricts user namespaces.

*completion* *bash*|*zsh*|*fish*
	Print the script with which that shell completes options, subcommands,
	profiles and sessions.

# ISOLATION

The default level, *full*, needs user namespaces. The level *landlock* needs only
Landlock and a seccomp listener, which a default Docker container has. Jail never
chooses it by itself. Files outside the grants, other hosts and your machine's
sockets stay out of reach, and profiles, credentials and the log work as usual.
But:

- Nothing in a writable folder can be hidden, so the command can read the
  project's secrets. Jail names them at the start.
- Guarded paths are put back only at exit.
- The command sees which files and processes exist, and can change the times and
  remove the extended attributes of your files. Before Linux 6.12 it can signal your processes.
- Its servers listen on your machine's loopback. It has no UDP.
- HOME has another path, /tmp is closed in favour of *TMPDIR*, and
  *JAIL_RUN_FOLDER* names what is otherwise /run/jail.

A setting that the level cannot enforce, such as *--draft* or a *--hide* in a
writable project, ends the run with status 125. The threat model, among the
pages under *SEE ALSO*, has the whole list.

The level *gvisor* is *full* with gVisor's kernel serving the command's system calls.
It needs *runsc*, of July 2024 or later, on *PATH*. Writes go to a draft that is
applied when the run ends, and the log lacks the programs. Command rules, devices,
*--root*, *-p apt* and *-p docker* are refused with status 125.

# BOUNDS

These hold in every run, and bound what a command or a client can make jail keep.

*Connections from inside*
	20,000, or what the hard limit on descriptors allows at two each. New ones are
	closed, and jail says so at exit.

*A request head, SOCKS request or TLS hello*
	64 KiB, and 10 s to arrive. Once waiting connections hold 64 MiB together, 8 KiB.
	That connection ends; an HTTP client gets 431 or 408.

*Lookups*
	64 at once; the others wait. With the connection, one may take 30 s, and then
	the client gets 502. Beyond 1,024 listeners for names, the oldest name needs a
	new lookup.

*Request bodies that jail must read whole*
	1 MiB of GraphQL, 32 MiB for a request that asks you or is signed for AWS, and
	128 MiB for a model's host. A larger request is refused.

*A push under push rules*
	4,096 refs, of which 14 may ask you. A fast-forward must be evident within
	10,000 commits or 6 MiB.

*Files*
	5,000 secret files, and 1,000 files that an agent's settings name. 16 MiB for a
	configuration file or a text merge. A masked file over 1 MiB is hidden whole.

*Refusals in the summary*
	200. The rest are counted together.

*The audit log*
	*audit.max_megabytes* for each kind of event, and 64 KiB of a program's
	arguments. The log says what it dropped or cut. Beyond 2 GiB of logs, the
	oldest go.

*Requests to jail from inside*
	At once: 16 of *jail why*, 8 for host commands, 8 for the browser, and 128
	connections to the ssh agent. Further ones are closed. A client of the first
	has 10 s to ask, and one of the next two 5 s. Five pages open in a minute.

*Questions*
	8 can wait. A further one counts as answered with no.

*The control socket*
	256 connections, and 1 MiB to a message. Beyond that a client gets an error, and
	is closed. *jail send* is refused while 4 MiB are unread.

*The server of jail mcp*
	At once: 32 calls, 16 terminals and 8 forks. In all: 64 snapshots and forks.
	4 MiB and 32 levels to a message, and 32 messages to a batch.

*Output that is kept*
	2 MiB of scrollback, and 4 MiB of a service's log. The oldest goes.

# EXIT STATUS

The command's own. If a signal killed it, jail dies of the same signal.
Otherwise:

*124*
	A time limit was reached.

*125*
	Jail could not start, or was called wrongly. The command did not run. This is
	also the status if the report could not be written.

*126*
	The command cannot be executed.

*127*
	The command was not found.

# ENVIRONMENT

Outside the jail, jail reads:

*XDG_CONFIG_HOME*, *XDG_STATE_HOME*
	Where its files are. The defaults are ~/.config and ~/.local/state.

*PATH*
	The tools in these folders are shown inside, read-only.

*SHELL*
	The command, if none is given.

*HTTPS_PROXY*, *HTTP_PROXY*, *ALL_PROXY*, *NO_PROXY*
	A proxy that jail goes through after its own rules have decided. The command
	does not see it. The lower-case spelling wins. The value is
	\[http://|socks5://][_USER_:_PASSWORD_@]_HOST_[:_PORT_]; with one that jail cannot
	use, connections fail. *NO_PROXY* takes domains, addresses and ranges.

*SSL_CERT_FILE*, *NODE_EXTRA_CA_CERTS* and the like
	Extra certificate authorities. They work inside too.

*BROWSER*
	Opens a login page that the command asks for; %s stands for the URL. The
	fallbacks are *wslview* and *xdg-open*.

*CLAUDE_CONFIG_DIR*, *CODEX_HOME*, *GEMINI_CLI_HOME*, *COPILOT_HOME*
	Where your agent keeps its settings.

*SSH_AUTH_SOCK*
	The agent behind a profile's *ssh* table.

*JAIL_DETACH_KEY*
	See *attach*.

*CI*
	If it is set, jail asks no questions, unless *--ask* is given.

*NO_COLOR*
	Turns colour off.

Inside, jail sets *HOME*, *USER*, *LOGNAME*, *PWD*, *XDG_RUNTIME_DIR*, the proxy
variables, and *JAIL_SESSION*, which is the session's id.

# FILES

$XDG_CONFIG_HOME/jail/config.toml
	Your profile for every run.

$XDG_CONFIG_HOME/jail/profiles/, /etc/jail/profiles/
	Profiles by name, as _NAME_.toml.

$XDG_CONFIG_HOME/jail/shims/, /etc/jail/shims/
	The scripts that *shims* installs.

/etc/jail/policy.toml, /etc/jail/policy.d/
	The org policy: profiles for every run, and a ceiling that no option passes.

.jail.toml
	The project's profile, in its root. See *trust*.

$XDG_STATE_HOME/jail/
	Private homes, held changes, drafts, snapshots, the audit logs (in logs/), and
	the record of what you trust. Without a writable home it is /tmp/jail-_UID_.

/run/jail/proxy.sock
	Inside: the proxy, for HTTP, CONNECT and SOCKS5. It is also at 127.0.0.1:61080.

# EXAMPLES

Claude Code, with the npm registry and GitHub as well:

	jail -p node -p github claude

A development server that uses a database on your machine:

	jail --publish 3000 --host-port 5432 npm run dev

A stranger's tests, with no network and nothing kept:

	jail -p lockdown --timeout 10m make test

# CAVEATS

Jail does not defend against kernel bugs, against data being sent to an allowed
host, or against project code that you or your editor run outside it. Only TCP
leaves a jail. Jails do not nest, and a program's own sandbox cannot start in
one.

# SEE ALSO

*jail-profile*(5), *landlock*(7), *namespaces*(7), *seccomp*(2)

The pages in share/doc/jail/docs, under the prefix where jail is installed, are the
manual, which includes the threat model. Start with getting-started.md.
