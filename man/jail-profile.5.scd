jail-profile(5)

# NAME

jail-profile - what a command in a jail may do

# DESCRIPTION

A profile is a TOML file. Every key is optional, and an unknown key is an error.
*jail profiles check* _FILE_ checks one, and *jail explain* shows which line
grants what. *jail*(1) defines the terms.

```
description = "Acme's web app"
extends = ["node", "github"]

[filesystem]
read = ["~/notes"]
hide = ["*.tfstate"]

[network]
allow = ["api.acme.dev", "*.cdn.acme.dev"]
publish = [3000]

[limits]
memory = "4G"
```

# LAYERS

A run merges these, in order:

. The built-in profile *base*.
. Each profile whose *command.names* holds the command.
. The profiles of the org policy.
. $XDG_CONFIG_HOME/jail/config.toml.
. The project's .jail.toml.
. Each *--profile*.
. What *jail allow --save* has kept for the project.
. The other options.

Lists add up, and the last scalar wins. *network.deny* and *network.offline* beat
an allow in any layer. *filesystem.hide* beats a read or a write, and only
*filesystem.unhide* lifts it.

Until *jail trust* has accepted a .jail.toml, only its lines that take something
away count. *KEYS* ends with the list of those.

A name is looked up in $XDG_CONFIG_HOME/jail/profiles/, in /etc/jail/profiles/,
and then among the built-in profiles. A profile that extends its own name gets
the next one in that order, so your claude.toml can add to the built-in one.

# BUILT-IN PROFILES

*jail profiles show* _NAME_ prints each.

*base*, *toolchains*
	Always applied: the system and the tools on your PATH read-only, the project
	writable, no hosts.

*lockdown*
	The project read-only, no network, and a home that is thrown away.

*claude*, *codex*, *gemini*, *opencode*, *copilot*, *qwen*, *openclaw*, *amp*, *aider*, *goose*, *cursor-agent*, *kiro*
	Chosen by the command's name: the agent's hosts, key and settings.

*providers*
	The common model providers, for agents that can use any of them.

*node*, *python*, *rust*, *go*, *java*
	The public registries, and those that your own tools are set to use, with
	their logins brokered for reading.

*browsers*
	The downloads of Playwright and Puppeteer.

*github*, *github-read*, *aws*
	GitHub with your token, the same to read only, and AWS's data services. The
	secrets stay outside.

*bedrock*, *gcloud*, *claude-vertex*, *azure*
	The models of AWS, Google Cloud and Azure, with keys and tokens that stay
	outside. An agent that is set up for one gets it by itself.

*apt*, *docker*
	System packages on a private layer, and containers on a private engine.

*debug*
	gdb, strace and LeakSanitizer, on the jail's own processes.

# VALUES

_boolean_
	true or false.

\[_type_...]
	A TOML list of that type, such as ["a", "b"].

_path_
	Absolute, or starting with ~/ or a $VARIABLE. Any other path is relative to
	the project's root.

_home-path_
	A path in the home folder. It starts with ~/.

_pattern_
	As in *gitignore*(5), from the project's root. It cannot be negated with !.

_host_
	example.com, \*.example.com for every name below it, \* for every name, or an
	address; each with an optional :_PORT_. An address is allowed only where it is
	listed. Case, a trailing dot and https:// make no difference.

_duration_, _size_, _number_
	A duration is written like "90s", "20m" or "1h30m". A size is written like
	"512M" or "4G", in powers of 1024. The value "none" lifts any of the *limits*.

_setting_
	A table that says where you may have configured something: *env*, a variable;
	*file*, a JSON or TOML file on your machine; or *argument*, the _NAME_ of a word
	_NAME_=_VALUE_ on the command line. With *key*, the value is found within that
	document: dots separate nested names, and \* matches any one name.

# KEYS

A key such as *network.allow* is *allow* in the table *network*. A dotted key has
at most 16 parts, and values nest at most 200 deep.

Some tables describe how an agent or a tool keeps its files, and only the author
of such a profile needs them. Their keys are described in the JSON Schema,
share/jail/profile.schema.json under the prefix where jail is
installed, which editors can also use. *jail profiles show claude* has examples.

; Left to the schema: audit.otlp_token home.pin toolchains.layout toolchains.config toolchains.install references.source own_sandbox mcp.settings conversations.log conversations.memory conversations.left_out conversations.answers
; The list of keys is generated from the key tables. Do not edit it here.
## Top-level keys

*schema* = 1
	The version of the profile format.

*description* = _text_
	A summary of the profile, which *jail profiles list* shows.

*extends* = [_name_ or _file_...]
	Profiles that are applied before this one. A file's path is relative to this profile's folder. A .jail.toml can extend profiles only by name.

*isolation* = "full" | "gvisor" | "landlock"
	The level of isolation; see ISOLATION in jail(1). An org ceiling admits "landlock" only by naming it, and demands "gvisor" by naming that.

## [command]

*command.names* = [_name_...]
	The profile is chosen for these commands, and the private home is named after the profile. In a .jail.toml, this key only limits which commands get *command.args*.

*command.install* = _text_
	How to install the command, which jail prints if it is not found.

*command.args* = [_text_...]
	Arguments that are put in front of your own. If the profile has *command.names*, only those commands get them.

\[[*command.imply*]]
	A profile that is added, as by --profile, if the agent's settings call for it.

	*profile* = _name_ (required)
		Its name.

	*if_set* = [_setting_...] (required)
		One of these has to hold a text other than "", "0" and "false".

	*matching* = _text_
		A pattern that this text has to match too.

	*unless_set* = [_setting_...]
		The profile is not added if one of these holds such a text.

\[[*command.rule*]]
	Refuses a program that is started with given words, or asks you first. A yes also covers the program's children. It guards against mistakes: a hostile command can copy the program.

	*match* = [_text_...] (required)
		The program's name, without a folder, and words that its arguments have in this order. Other arguments may lie between them. Words are not patterns, and --env=prod counts as two.

	*action* = "deny" | "ask" (required)
		If several rules match, "deny" wins.

## [filesystem]

*filesystem.project* = "write" | "read" | "draft"
	How the command can access the project. A draft is a copy-on-write view of it. The default is "write".

*filesystem.read* = [_path_...]
	Files and folders that the command can read. Each must exist.

*filesystem.read_if_present* = [_path_...]
	Like *filesystem.read*, but a path that does not exist is skipped.

*filesystem.write* = [_path_...]
	Files and folders that the command can read and write. Each must exist.

*filesystem.hide* = [_pattern_ or _path_...]
	Files and folders that the command cannot read. An entry that starts with / matches both from the project's root and as an absolute path.

*filesystem.unhide* = [_pattern_ or _path_...]
	Exceptions to *filesystem.hide*, and to the secrets that are hidden by default.

*filesystem.sockets* = [_path_...]
	Unix sockets on your machine that the command can connect to, listed one by one. Jail warns about Docker's socket, and about others that let the command act outside the jail.

*filesystem.build_folders* = [_name_...]
	Names of folders, such as node_modules, that tools fill. New guarded files in them are held without being named at exit, and the log leaves out the files in them.

*filesystem.devices* = ["gpu"...]
	Kinds of device that the command can use. "gpu" passes the compute and render nodes of the GPU.

*filesystem.secrets* = [_pattern_...]
	Files that are hidden unless git tracks them. The profile *base* lists .env files and ssh keys.

*filesystem.key_files* = [_pattern_...]
	Like *filesystem.secrets*, but a file is hidden only if it holds a private key.

*filesystem.config_files* = [_pattern_...]
	Like *filesystem.secrets*, but a file is hidden only if it holds something that the keys under *secrets* describe. Files whose name has no ending always count.

*filesystem.not_secrets* = [_pattern_...]
	Exceptions to *filesystem.secrets*, *filesystem.key_files* and *filesystem.config_files*, such as .env.example.

*filesystem.search_skip* = [_name_...]
	Names of folders that are not searched for secrets. They also count as *filesystem.build_folders*.

*filesystem.package_folders* = [_pattern_...]
	Names of folders, such as site-packages, that hold installed packages. They are not searched for secrets within a folder that is shown only for its programs, such as the lib beside one on PATH.

*filesystem.system_folders* = [_path_...]
	System folders that are not searched for secrets.

*filesystem.shared_folders* = [_path_...]
	System folders in which users keep their own files. Near their top, what is private to you is hidden, and your other folders are searched for secrets.

*filesystem.guard* = [_pattern_...]
	Files that the command can read, but whose changes are held for *jail changes* and *jail apply*. The profile *base* lists the settings of editors, shells and agents. Git's hooks and configuration are always guarded.

*filesystem.unguard* = [_pattern_...]
	Exceptions to *filesystem.guard*.

*filesystem.snapshot* = _boolean_
	Record what the run changes, for *jail undo*. It is on by default for agents.

*filesystem.monitor* = _boolean_
	With false, the run has no write monitor: its writes go to a draft, which is applied when it ends. The default is true, unless *audit.programs* is false.

## [secrets]

*secrets.private_keys* = [_text_...]
	Texts that a private key starts with, such as the first line of its PEM form. Jail looks for what the keys under *secrets* describe in small untracked files, in the agent's settings and in the arguments that it logs.

*secrets.tokens* = [_text_...]
	Prefixes of tokens, such as ghp_. At least 16 characters that look generated must follow.

*secrets.names* = [_pattern_...]
	Names of keys, variables, headers and options whose literal value is a secret. A pattern is matched against the name in snake case, so api_key covers apiKey and --api-key. One that ends in a capital is matched against the name as it is written.

*secrets.random_names* = [_pattern_...]
	Like *secrets.names*, but only a value that looks generated is a secret.

*secrets.not_names* = [_pattern_...]
	Exceptions to *secrets.names* and *secrets.random_names*.

*secrets.not_values* = [_pattern_...]
	Values, in lower case, that only stand in for a secret, such as changeme.

## [home]

*home.ephemeral* = _boolean_
	Delete the private home when the run ends.

*home.show* = [_home-path_...]
	Files and folders of your home that appear read-only in the private home, if they exist.

*home.relocated* = { _home-path_ = _path_, ... }
	Maps a default location in the private home to where your machine keeps those files, as in "~/.acme" = "$ACME_HOME". An entry applies only if its variable is set.

*home.seed* = [_home-path_...]
	Files and folders that are copied from your home into the private home. Changes to the copies do not reach your own files.

\[[*home.json*]]
	A JSON or .toml settings file in the private home, into which parts of your own copy are merged at each start.

	*path* = _home-path_ (required)
		The file.

	*keep* = [_text_...]
		The only keys to take from your copy. Dots separate nested names, each name is a shell pattern, $PROJECT is the project's path and $PARENT any folder above it. NAME=TEXT is a key with that value, and a leading ! makes an exception.

	*drop* = [_text_...]
		Keys that are never taken from your copy, written as in *keep*.

	*defaults* = _table_
		Values for keys that the file lacks.

	*set* = _table_
		Values that are enforced at each start.

\[[*home.pin*]]
	Settings in the private home that hold your restrictions. What a run has changed in them is put back at the next start. Its keys are in the schema.

## [network]

*network.offline* = _boolean_
	Refuse every connection out of the jail, even to *network.host_ports*. A later false does not undo it.

*network.allow* = [_host_...]
	Hosts that the command may connect to. An entry without a port allows ports 80 and 443.

*network.deny* = [_host_...]
	Hosts that are refused, even if another entry allows them. An entry without a port denies every port.

*network.allow_private* = [_host_...]
	Names that may resolve to private or loopback addresses. This key allows no connection by itself.

*network.quiet* = [_host_...]
	Hosts whose refused connections are left out of the summary at exit.

*network.publish* = [_port_ or "_hostport_:_port_"...]
	Ports inside the jail that appear on the loopback interface of your machine. "HOSTPORT:PORT" publishes PORT under another number.

*network.host_ports* = [_port_...]
	Loopback ports of your machine that appear on localhost inside the jail.

*network.base_urls* = [_setting_...]
	Settings in which you may have named a gateway or a local model. A URL that is found there is allowed, even on a private address.

\[[*network.rule*]]
	A rule for HTTP requests. A host that has rules accepts only the requests that match one of them. A rule does not allow its host; *network.allow* does that. Paths are matched without the query, and with . and .. resolved.

	*host* = _host_ (required)
		The host that the rule is for. Without a port, it covers every port.

	*methods* = [_name_...]
		The HTTP methods that match. By default, all do.

	*paths* = [_text_...]
		Patterns for the URL paths that match. By default, all do. In a pattern, \* matches within one segment, and \*\* matches any number of segments.

	*except* = [_text_...]
		Patterns for URL paths that do not match, even if *paths* covers them.

	*graphql* = "query" | "mutation"
		With "query", only a POST of JSON whose GraphQL operations are all queries matches. A persisted query, a compressed body or a URL with parameters does not. With "mutation", only the other requests match.

	*approve* = "ask" | "always"
		With "ask", a request that matches waits for your answer, even if another rule allows it. The default is "always".

*network.ca_variables* = [_name_...]
	Further environment variables that name a file of certificate authorities.

*network.own_keys_only* = [_host_...]
	Hosts that take only your own credentials. A request with any other key, token or cookie is refused, since it could send your files to someone else's account. The gateways in *network.base_urls* are treated the same. An entry without a port covers every port.

*network.accept_keys* = [_text_...]
	Further keys that those hosts may be sent, such as one that you typed inside the jail. Each is named by the fingerprint in jail's refusal, or by its SHA-256.

*network.accept_logins* = [_host_...]
	Hosts at which the command may log in to any account, without a question.

*network.accept_any_key* = [_host_...]
	Hosts that are exempt from *network.own_keys_only*.

*network.login_commands* = [_text_...]
	The command's subcommands that log in, each as words with spaces between. If you start jail with one, that run may log in without a question.

*network.ask* = _boolean_
	Whether jail asks you about a network host that no profile names. By default it asks on a terminal, unless the variable CI is set. With true it also waits for *jail answer* in a run without a terminal. With false it asks nothing, and refuses what a rule would ask about.

*network.ask_timeout* = _duration_
	How long any question waits for its answer, after which the answer is no. The time starts anew when a terminal shows the question. The default is "60s".

## [env]

*env.pass* = [_name_...]
	Your environment variables that the command gets. A name may contain the wildcards \* and ?.

*env.set* = { _name_ = _value_, ... }
	Environment variables to set for the command.

*env.paths* = [_name_...]
	Environment variables that the command gets, along with read-only access to the files that they name.

*env.pass_named* = [_setting_...]
	Settings whose values are the names of environment variables to pass.

*env.expose* = [_name_...]
	Credentials whose real value the command gets, in place of a placeholder.

\[[*env.from*]]
	Files from which the agent sets variables for itself. Jail takes those as if you had set them, so they can be passed or brokered.

	*file* = _path_ (required)
		The agent's file.

	*key* = _text_
		The variables' keys in a JSON or TOML file, such as "env.AWS_\*". Without it, the file has the syntax of .env.

	*overrides* = _boolean_
		If true, they win over the variables that you have set.

\[[*env.derive*]]
	A variable that jail makes from a setting and takes as if you had set it, such as a base URL from the name of a resource.

	*name* = _name_ (required)
		The variable.

	*from* = _setting_ (required)
		A setting that holds one word of letters, digits and hyphens.

	*value* = _text_ (required)
		The variable's value, with {} in the place of that word.

## [syscalls]

*syscalls.allow* = [_name_...]
	System calls to add to the default allowlist. Calls that make mounts or enter namespaces cannot be allowed.

*syscalls.deny* = [_name_...]
	System calls to remove from the allowlist. This key wins over *syscalls.allow*. You cannot deny execve.

## [terminal]

*terminal.clipboard* = _boolean_
	Let the command read and set the clipboard (OSC 52).

*terminal.paste_images* = _boolean_
	Let the command read a PNG image from the clipboard, and nothing else.

## [toolchains]

\[[*toolchains.layout*]]
	How a version manager lays out its files. A layout applies when PATH leads into its folder. It needs *home*, *variable* or *marker*. Its keys are in the schema.

*toolchains.prefix* = [_name_...]
	Folders, such as "lib", that are shown beside a bin folder on PATH that has no known layout.

*toolchains.ignore* = [_path_...]
	Shell patterns for PATH entries that jail does not show. "/\*" matches every entry. The layout of an ignored entry no longer hides any files, which is why a .jail.toml needs trust for this key.

\[[*toolchains.config*]]
	A package manager's configuration, which is copied into the private home with placeholders for its logins. The registries that it names are allowed. Its keys are in the schema.

*toolchains.registries* = [_text_...]
	NAME=URL for a repository that your own files know only by its name, such as a server in Maven's settings.xml. It is allowed, and gets that login. A NAME in capitals may also be a variable that holds a token.

\[[*toolchains.install*]]
	Where a package manager installs programs for the user, in the private home. Its keys are in the schema.

\[[*toolchains.download*]]
	Paths on shared storage hosts that are allowed for GET and HEAD alone. A host that is allowed in full stays so.

	*hosts* = [_text_...] (required)
		The domains, which are reached over HTTPS.

	*paths* = [_text_...] (required)
		Patterns for the paths that may be fetched, as in *network.rule*.

## [references]

\[[*references.source*]]
	Settings, instructions or options of an agent's that name other files, such as hooks and imports. Those files are shown read-only, unless a jailed command could have chosen them. Its keys are in the schema.

*references.never* = [_path_...]
	Credential stores and other paths that are not shown merely because a setting names them. Nor is a folder that holds one.

*references.project_variables* = [_name_...]
	Variables that the agent sets to its working directory for a hook.

## [settings]

*settings.expose* = [_pattern_...]
	Settings whose secrets the command gets as they are. Each is a shell pattern for the dotted key, or the file, that the notice at the start names.

*settings.files* = [_path_...]
	Files and folders of agents' settings that the jail is shown at their own paths, such as managed settings in /etc. A file there that holds a secret is covered with a filtered copy. If it cannot be filtered, the agent whose profile lists it does not start.

*settings.documents* = [_pattern_...]
	Agents' JSON and TOML settings in a project or another shown folder. One that holds a secret is masked and not hidden, so its restrictions stay in force. A pattern with a slash starts with \*\*/.

*settings.downloaded* = [_home-path_...]
	Folders in *home.show* that hold other people's work, such as plugins. Only the settings files in them are searched for secrets.

*settings.variable_keys* = [_pattern_...]
	Keys, in lower case, under which settings hold variables or headers. A value there is a secret unless it is plainly something else.

*settings.command_keys* = [_pattern_...]
	Keys, in lower case, under which settings hold a command line or a server's URL. Any long word there that looks generated is a secret.

*settings.secret_names* = [_pattern_...]
	Names, in lower case, that make the value of a variable, a header or an option a secret, beyond those in *secrets.names*.

*settings.plain_names* = [_pattern_...]
	Names, in lower case, of variables and headers whose values are no secret merely because they look generated.

## [[own_sandbox]]

\[[*own_sandbox*]]
	An agent's own sandbox, which cannot start in a jail. Jail takes over its rules, and does not start if it cannot read or enforce one. Its keys are in the schema.

## [audit]

*audit.enabled* = _boolean_
	Write the audit log. The default is true.

*audit.required* = _boolean_
	If the log cannot be written, refuse to start the run, or end it, with status 125. This wins over *audit.enabled*.

*audit.programs* = _boolean_
	Record each program that starts. The default is true. See also *filesystem.monitor*.

*audit.files* = _boolean_
	Record changes in the project as they happen.

*audit.syslog* = true | false | _path_
	Also send each record to syslog: to /dev/log if true, or to the socket at this path.

*audit.keep_days* = _number_
	Remove logs after this many days. The default is 30.

*audit.max_megabytes* = _number_
	The space that each kind of event may take in one log. Further events are only counted. The default is 32.

*audit.otlp* = _url_
	Also send each record to the OpenTelemetry collector at this URL, by OTLP over HTTP. The default path is /v1/logs.

\[[*audit.otlp_token*]]
	Where jail reads the collector's bearer token, written like one entry of *from* in a *credential*. The token is read once, stays outside the jail, and needs https except on loopback. Its keys are in the schema.

## [masks]

*masks.dotenv* = [_pattern_...]
	Names of secret files with lines of KEY=value. The command sees a copy of such a file, in which the secret values are placeholders.

*masks.shell* = [_pattern_...]
	Like *masks.dotenv*, for scripts such as .envrc.

*masks.ini* = [_pattern_...]
	Like *masks.dotenv*, for the format of .npmrc.

*masks.hcl* = [_pattern_...]
	Like *masks.dotenv*, for Terraform's variable files.

*masks.show* = [_name_...]
	Keys that keep their real values in the project's masked files. FILE:KEY names one file, from the project's root.

## [[credential]]

\[[*credential*]]
	A secret that stays outside the jail. The command gets a placeholder in an environment variable. The proxy replaces it with the secret in request headers, over verified TLS, and only in requests to *hosts*. A credential allows no host by itself.

	*env* = _name_
		The environment variable in which the command gets the placeholder.

	*named_by* = [_setting_...]
		In place of *env*: settings whose values are the names of such variables.

	*found_in* = [_setting_...]
		In place of *env*: settings that may hold secrets themselves, such as headers. Each secret there becomes a placeholder in the jail's copy.

	*from* = _table_ | [_table_...]
		Where jail reads the secret. Each source has one of *env*, *file* and *command*, and the first source that has a value is used. The default is your own variable of the same name. Only the first line counts, and a source file is hidden from the command.

		*env* = _name_
			An environment variable of yours that holds the secret.

		*file* = _path_
			A file on your machine that holds the secret.

		*key* = _text_
			Where the secret is within *file*, if that is a JSON or TOML document.

		*command* = [_text_...]
			A program and its arguments. It runs on your machine and prints the secret.

	*refresh* = _duration_
		Read the file or run the command again after this long, and after a server has answered 401. The placeholder stays the same, and a failed reading keeps the last value.

	*optional* = _boolean_
		If true, the run starts even if the secret is missing.

	*stored_keys* = _boolean_
		With *found_in*: if true, each value is the key of a provider, whose hosts are allowed. One without a known host is named as left out.

	*placeholder* = _text_
		The whole placeholder, for a client that checks its format.

	*prefix* = _text_
		The start of the placeholder, for a client that checks its format.

	*git_user* = _name_
		Makes git send the secret as the password of this user.

	*aws_services* = [_name_...]
		Makes the secret an AWS key that signs requests for these services, each written as SERVICE or SERVICE:ACTION.

	*session_hosts* = [_host_...]
		For a key that the server trades for tokens: the hosts that those go to. The command gets a placeholder for each token in the server's JSON answer.

	*remembered_tail* = _number_
		How many characters from the end of the key the client stores in its settings.

	*hosts* = [_host_...]
		The hosts that the secret may be sent to. An entry without a port covers every port, and \* is refused.

	*methods* = [_name_...]
		Send the secret only with these HTTP methods.

	*paths* = [_text_...]
		Send the secret only to these URL paths, written as in *network.rule*.

	*except* = [_text_...]
		Never send the secret to these URL paths.

	*graphql* = "query" | "mutation"
		With "query", send the secret only with requests that a *network.rule* has found to be GraphQL queries.

	*headers* = [_name_...]
		Send the secret only in these request headers. The default is all but those that servers store or quote, such as User-Agent.

	*base_urls* = [_setting_...]
		Settings that may name a gateway. The secret may be sent to that gateway too.

	*gateway_paths* = [_text_...]
		The URL paths on a gateway that get the secret, in place of *paths*.

	*like* = _name_
		Copy the keys from *hosts* to *gateway_paths* from the earlier credential for this variable.

## [[oauth]]

\[[*oauth*]]
	An OAuth login that a program keeps in a JSON file. The copy inside the jail has placeholders, and jail renews the real tokens.

	*name* = _name_ (required)
		The name of the login.

	*file* = _home-path_
		The JSON file in which the program keeps the login.

	*token* = [_table_...] (required)
		The secrets in the file, and where each may be sent.

		*key* = _text_ (required)
			The token's key in the file.

		*field* = _name_
			The token's field at the token endpoint.

		*env* = _name_
			An environment variable that also gets the placeholder.

		*prefix*, *hosts*, *methods*, *paths*, *except*, *graphql*, *headers*, *base_urls*, *gateway_paths*, *like*
			As in *credential*.

	*token_url* = _text_ (required)
		The URL of the endpoint at which jail renews the tokens.

	*keep* = [_text_...]
		Other keys of the file to copy into the jail.

	*expires_at* = _text_
		The key in the file that holds when the access token expires, in Unix milliseconds.

	*refreshed_at* = _text_
		The key in the file that holds the time of the last renewal, as in RFC 3339.

	*lock_beside* = _home-path_
		While the program renews the tokens, it holds a lock folder at this path with .lock appended.

## [ssh]

*ssh.hosts* = [_host_...]
	Your ssh agent logs in to these hosts, and to no others. Connections to each are allowed, by default on port 22. Each must be in your known_hosts, and cannot have a wildcard.

*ssh.sign_commits* = _boolean_
	Your ssh agent makes signatures for git, and git inside the jail signs every commit.

## [git]

\[[*git.push*]]
	A rule for pushes. A host that has rules takes only the pushes that match one of them, and neither ssh nor an API write that could change a ref. If several files have rules for a host, a push must match one of each file's.

	*host* = _host_ (required)
		The git server. The rule covers all the hosts of its *git.forge*.

	*repositories* = [_pattern_...]
		Patterns for repositories, such as "acme/\*", whatever their case and without ".git". By default, all match.

	*refs* = [_pattern_...]
		Patterns for the full names of refs. By default, all match. In a pattern, \* matches within one segment, and \*\* matches any number of segments.

	*except* = [_pattern_...]
		Patterns for refs that do not match, even if *refs* covers them.

	*force* = _boolean_
		If true, an update need not be a fast-forward, and a tag may be moved.

	*delete* = _boolean_
		If true, refs may be deleted.

	*options* = [_pattern_...]
		Patterns for the push options (git push -o) that may be sent. By default none may, as an option can make a server merge.

	*approve* = "ask" | "always"
		With "ask", a push to these refs waits for your answer, even if another rule allows it. The default is "always".

\[[*git.forge*]]
	Describes a git server's hosts and API, for *git.push*. The rules of an org policy go only by the built-in descriptions and by its own.

	*hosts* = [_host_...] (required)
		The hosts that serve its repositories, over HTTPS or ssh.

	*api_hosts* = [_host_...]
		Its other hosts that can change a ref.

	*writes* = [_table_...]
		The URLs at which no method changes a ref. Other writes are refused.

		*host* = _host_ (required)
			The API's host.

		*paths* = [_pattern_...] (required)
			Patterns for URL paths, written as in *network.rule*.

		*except* = [_pattern_...]
			Patterns for paths that are left out.

	*mutations* = [_name_...]
		The GraphQL mutations that change no ref. The others are refused.

## [login]

*login.hosts* = [_host_...]
	The command may have https pages of these hosts opened in your browser. The login's callback port is forwarded into the jail while the login lasts.

## [limits]

*limits.timeout* = _duration_
	End the command after this long.

*limits.idle_timeout* = _duration_
	End the command when it has been silent for this long.

*limits.memory* = _size_
	The most memory that all processes and the in-memory folders may use together.

*limits.processes* = _number_
	The most processes and threads that may exist at one time.

*limits.cpus* = _number_
	The most CPUs that may be in use at one time. Without a delegated cgroup, a fraction is rounded down.

*limits.tmp* = _size_
	The size of each in-memory folder: /tmp, /var/tmp, /dev/shm, /run and an ephemeral home. The default is "4G", and it is cut to *limits.memory* and to half of the machine's memory.

## [[host_command]]

\[[*host_command*]]
	A command that *jail host-run* can request from inside the jail. It runs on your machine, in /, with your variables and no input.

	*name* = _name_ (required)
		Its name, of up to 64 letters, digits, dashes and underscores. A later entry replaces an earlier one of the same name.

	*command* = [_text_...] (required)
		The program and its arguments. It runs with exactly these words, and without a shell.

	*approve* = "ask" | "always"
		Whether jail asks you before it runs the command. The default is "ask".

## [system]

*system.apt* = _boolean_
	sudo works inside, and changes a private layer over the system. The package sources in apt's configuration are allowed.

*system.packages* = [_name_...]
	apt installs these on the private layer before the command starts, unless they are there. The package sources are allowed, as with *system.apt*.

*system.root* = _path_
	A folder or a tar archive with a prepared system, which the jail gets in place of your machine's /usr, /etc and /opt.

## [[service]]

\[[*service*]]
	A process that is kept running beside the command. Setting *env*, *pass*, *profile* or *project* gives the service a jail of its own.

	*command* = [_text_...] (required)
		The program and its arguments.

	*restart* = "no" | "on-failure" | "always"
		When the service is started again after it exits. The default is "on-failure". The pause doubles from 100 ms to 30 s.

	*port* = _port_
		The command starts only once the service listens on this port.

	*ready_timeout* = _duration_
		How long to wait for the service to listen on *port*. The default is "30s".

	*env* = { _name_ = _value_, ... }
		Environment variables to set for the service.

	*pass* = [_name_...]
		Your environment variables that the service gets.

	*profile* = _name_
		A profile for the service's own jail.

	*project* = "none" | "read" | "write"
		How the service's own jail can access the project. By default it cannot. In a draft, "write" is refused.

	*name* (required)
		As in *host_command*.

## [mcp]

*mcp.allow* = [_server_=_host_...]
	Hosts that an MCP server in a jail of its own may reach. The command does not get them.

*mcp.project* = { _server_ = _access_, ... }
	How each MCP server in a jail of its own can access the project: "read", "write", or by default "none".

*mcp.profile* = { _name_ = _profile_, ... }
	A profile for the jail of each MCP server that has its own.

*mcp.launchers* = { _name_ = _profile_, ... }
	For each program that downloads the server that it starts, the profile that the server's own jail needs for that.

\[[*mcp.settings*]]
	Where and how an agent's settings describe its MCP servers. A server's entry has the usual keys command, args, cwd, enabled and disabled. Its keys are in the schema.

## [conversations]

*conversations.resume_words* = [_pattern_...]
	Shell patterns for the arguments with which the agent continues a conversation. With one of them, the project's conversations on your machine are copied into the private home.

\[[*conversations.log*]]
	Where the agent keeps its conversations, as JSON Lines, and which of their records *jail apply --conversation* passes to your machine. Its keys are in the schema.

\[[*conversations.memory*]]
	Where the agent keeps its notes on the project. They are copied in at each start. Its keys are in the schema.

\[[*conversations.left_out*]]
	History that cannot be brought in for one project alone, and is named at the start. Its keys are in the schema.

\[[*conversations.answers*]]
	Lists in a guarded file to which the agent adds your answers, such as "don't ask again". What a run adds is held for review, and later runs get it in the private home. Its keys are in the schema.

## [snapshots]

*snapshots.skip* = [_name_...]
	Names of folders whose changes are not recorded, unless git tracks files in them. A folder that is proven to be a cache need not be listed.

*snapshots.include* = [_name_...]
	Names of folders that are recorded even if they are caches or in *snapshots.skip*.

*snapshots.budget* = _size_
	The most data that one run may copy in order to keep old content; beyond it, a write fails with ENOSPC. Deleting and renaming need no copy. It is also the most that *jail snapshot* covers. The default is "2G".

*snapshots.allow_loss* = _boolean_
	Let a write go ahead when the old content cannot be kept, because the disk or *snapshots.budget* is full. *jail undo* then cannot restore that file.

*snapshots.max_size* = _size_
	How much space the records for *jail undo* may take for each project. Beyond it, older records are removed. The default is "5G".

*snapshots.max_age* = _duration_
	How long the records for *jail undo* are kept. The default is "14d".

## [editor]

*editor.acp* = _boolean_
	The command speaks the Agent Client Protocol on stdin and stdout. Jail relays it, and keeps the editor from acting for the command.

*editor.acp_words* = [_pattern_...]
	Options, subcommands and program names that imply *editor.acp*.

*editor.ide* = _boolean_
	Let the agent show diffs in an IDE that has the project open, and read its selections and diagnostics. The default is true.

*editor.ide_locks* = _home-path_
	The folder in which each IDE leaves a file PORT.lock for the agent.

*editor.ide_header* = _name_
	The HTTP header in which the IDE expects the token from that file.

*editor.ide_port_variable* = _name_
	The variable in which an IDE's terminal has that port.

*editor.ide_words* = [_pattern_...]
	Options with which the agent connects to an IDE. If one is given and there is no IDE to connect to, jail says why.

*editor.background_words* = [_pattern_...]
	Options with which the agent hands its work to a daemon and exits, which would end the jail. Jail refuses them, and names *jail --detach*.

## [containers]

*containers.enabled* = _boolean_
	Give the command a container engine of its own, for the docker client. The profile *docker* sets it.

*containers.write* = [_path_...]
	Folders of the project that containers may write. The changes there, including the command's, reach your files when the run ends.

*containers.push* = _boolean_
	Use your logins at image registries for pushes too, not only for pulls.

## [briefing]

*briefing.enabled* = _boolean_
	Tell the agent what the jail allows. The default is true.

*briefing.files* = [_home-path_...]
	Files from which the agent reads its user's instructions. The briefing is added to those that *home.show* brings in. If there are none, it is written to the first file in this list.

## [remote]

*remote.on* = _url_ | [_url_...]
	Run on this machine or cluster, and bring the result back as a draft. The last entry counts; a ceiling lists those that may be used, with \* in their names.

## [kubernetes]

*kubernetes.image* = _name_
	The image of the pod. It needs sh, rsync, glibc and the command.

*kubernetes.pull_secret* = _name_
	The Secret with which a node pulls the image.

*kubernetes.requests* = _table_
	The resources that the pod requests, as Kubernetes writes them: { cpu = "500m" }.

*kubernetes.limits* = _table_
	The pod's limits, as Kubernetes writes them: { memory = "4Gi" }.

*kubernetes.runtime_class* = _name_
	The pod's RuntimeClass.

*kubernetes.node_selector* = _table_
	Labels that the pod's node must have. By default it runs Linux on this machine's architecture.

*kubernetes.user* = _number_
	The user and group id in the pod, which cannot be root's. The default is 1000.

*kubernetes.seccomp_profile* = _name_
	A seccomp profile on the nodes, for the pod. At full isolation it must allow namespaces and mounts.

*kubernetes.apparmor_profile* = _name_
	An AppArmor profile on the nodes, for the pod. At full isolation it must allow namespaces and mounts.

*kubernetes.start_timeout* = _duration_
	How long to wait for the pod to start. The default is "15m".

*kubernetes.keep* = _duration_
	How long the pod keeps a result that has not been fetched. The default is "24h".

## What an untrusted project may set

Any value
	*schema*, *description*, *extends*, *command.names*, *filesystem.hide*, *network.offline*, *network.deny*, *syscalls.deny*, *references.never*, *filesystem.secrets*, *filesystem.key_files*, *filesystem.config_files*, *network.own_keys_only*, *git.push*, *command.rule*, *filesystem.guard*, *snapshots.include*, *editor.acp_words*, *editor.background_words*

Anything stricter than the earlier layers
	*isolation*, *filesystem.project*, *limits.timeout*, *limits.idle_timeout*, *limits.memory*, *limits.processes*, *limits.cpus*, *limits.tmp*, *network.ask_timeout*

The value "read"
	*filesystem.project*

The value false
	*terminal.clipboard*, *ssh.sign_commits*, *network.ask*, *terminal.paste_images*, *system.apt*, *snapshots.allow_loss*, *editor.ide*, *containers.enabled*, *containers.push*

The value true
	*home.ephemeral*, *audit.enabled*, *audit.required*, *audit.programs*, *audit.files*, *filesystem.snapshot*, *editor.acp*, *briefing.enabled*

## Open under a ceiling that does not name them

*command.install*, *filesystem.project*, *home.ephemeral*, *network.own_keys_only*, *limits.timeout*, *limits.idle_timeout*, *limits.memory*, *limits.processes*, *limits.cpus*, *limits.tmp*, *network.ask*, *network.ask_timeout*, *filesystem.snapshot*, *filesystem.monitor*, *snapshots.budget*, *snapshots.allow_loss*, *snapshots.max_size*, *snapshots.max_age*, *editor.acp*, *editor.ide*, *containers.write*, *briefing.enabled*, *kubernetes.pull_secret*, *kubernetes.requests*, *kubernetes.limits*, *kubernetes.runtime_class*, *kubernetes.node_selector*, *kubernetes.user*, *kubernetes.seccomp_profile*, *kubernetes.apparmor_profile*, *kubernetes.start_timeout*, *kubernetes.keep*

; End of the generated list.

# ORG POLICY

/etc/jail/policy.toml and /etc/jail/policy.d/\*.toml make one policy for every
user of the machine. Nothing runs if one is broken, or if anyone but root can
write it. Among the files, the last scalar wins.

*profiles* = [_name_...]
	Applied to every run, before the user's configuration, and looked up only in
	/etc/jail/profiles/ and among the built-in ones. An entry such as
	{ name = "key", commands = ["claude"] } applies only to those commands.

\[*ceiling*]
	Has the keys of a profile, and bounds what any layer can grant. A key that it
	does not name is closed, except for those listed above. A value that only takes
	something away is always allowed, and if the ceiling has one, it is in force in
	every run. Hosts of built-in profiles that lie beyond the ceiling are dropped.

	An entry admits a host that it covers, a path beneath it, a name that it
	matches, or a lower limit; a limit is also the default. A writable path admits
	reading. A table admits one with the same keys, and the same or fewer hosts,
	methods and paths. *env.set* as a list of names admits any values. For a list or
	a table, true admits everything. Any other entry admits only its own value.

*ceiling.projects* = [_path_...]
	The folders in which a project may lie.

*ceiling.mode* = "report"
	This file's ceiling only logs what it would refuse. Its *profiles*,
	*audit.syslog* and *audit.otlp* still apply.

```
profiles = ["acme"]

[ceiling]
network.allow = ["api.anthropic.com", "*.acme.dev"]
limits.memory = "8G"
```

share/jail/policy.example.toml, under the prefix where jail is installed, is a
starting point.

# SEE ALSO

*jail*(1)
