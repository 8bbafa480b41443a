perf-jvm(1)

# NAME

perf-jvm - profile Java with Linux perf

# SYNOPSIS

*perf-jvm record* [_flags_] -- _command_...++
*perf-jvm record* [_flags_] *-p* _pid_ [*-d* _seconds_]++
*perf-jvm monitor* *--dir* _dir_ [_flags_]++
*perf-jvm list*++
*perf-jvm report* [*--by* _what_] [*--callers*|*--callees* _method_] [*--base* _other_] [_flags_]++
*perf-jvm annotate* _method_ [*--source-path* _dir_:_jar_:...] [*--asm*] [_flags_]++
*perf-jvm flame* [*-o* _file_] [*--base* _other_] [*--source-path* _dir_:_jar_:...] [_flags_]++
*perf-jvm fold* [*-o* _file_] [*--base* _other_] [_flags_]++
*perf-jvm pprof* [*-o* _file_] [_flags_]++
*perf-jvm jfr* [*-o* _file_] [*--chunk-size* _size_] [_flags_]++
*perf-jvm otlp* [*-o* _file_] [*--endpoint* _url_] [*--label* _key_=_value_] [*--retry-for* _seconds_] [_flags_]++
*perf-jvm pack* [*-o* _file_] [_flags_]++
*perf-jvm inject* [*-i* _in_] [*-o* _out_] [*--source-path* _dir_:...] [*--no-inline*]++
*perf-jvm events* [*-i* _input_] [*--format* text|json|trace]++
*perf-jvm attach* _pid_ [_options_]++
*perf-jvm detach* _pid_++
*perf-jvm resume* _pid_ [_thread_]++
*perf-jvm dump* [*--check*] _file_

# DESCRIPTION

perf cannot name the code that a JVM generates. A JVMTI agent,
libperf-jvmti.so, writes that code with its names and lines to files, and
*perf-jvm* joins those with perf's samples.

*record* runs *perf record* with the agent in every JVM that the command starts,
or attaches to a running JVM. The agent's files go to _file_.jvm/.

*monitor* records the JVMs of the host, and those that start later, until SIGTERM.
It writes a pack for each JVM and period into _dir_, which every reader takes with
*-i*. *list* prints each JVM's pid, user, container, version, whether the agent is in
it, and its main class or jar. The systemd unit perf-jvm-monitor.service runs
*monitor*, with the flags in /etc/default/perf-jvm-monitor.

*report* prints a table of self and total, *--by* method, line, class, package,
thread, process or kind, with *--sort* self|total and *-n* _rows_ (0 is all), as
text or with *--format json*. *--callers* and *--callees* take any unambiguous
tail of a method's name. *--base* compares CPU time or bytes with an earlier
recording, and sets apart what is within sampling noise.

*annotate* prints a method's source with each line's self and total. It looks in
*--source-path*, in the Maven and Gradle folders under the current one, and in
the JDK's src.zip. *--asm* adds the hot instructions, through *objdump*(1).

*flame* writes one HTML page with every event: a flame graph, a timeline and heat
map, and tables of methods, callers and lines. With *--base* it shows the change
from another recording. With *--source-path* it holds the sampled lines' source.

*fold* prints folded stacks, with *--base* after
the other recording's count. *pprof* writes a
gzipped profile.proto.

*jfr* writes every event, or the one of *--event*, for JDK Mission Control, IntelliJ
and *jfr*(1), in chunks of *--chunk-size* (16M).

*otlp* writes every event as OpenTelemetry profiles (opentelemetry-proto 1.11,
v1development), or posts them to *--endpoint* through *curl*(1). *--label* sets an
attribute of each resource, and repeats. While the receiver is away it tries again,
for the 60 seconds of *--retry-for*.

*pack* writes every sample, resolved, to one small file that needs no other, by
default profile.jvmprof. All readers but *inject*, *events* and *annotate --asm*
take it in place of the recording.

*inject* writes a recording that *perf report*, *perf script* and *perf annotate*
read, with inlined frames. With *--source-path*, annotate finds Java source from
any folder. *-j* and *--jit* are ignored.

*events* prints the JVM events that the agent stored; *--format trace* opens in
Perfetto. *resume* lets threads that the agent holds go on.

*attach* loads the agent into a running JVM and prints its folder; *detach* stops
it. *dump* prints a jitdump or a sidecar, or with *--check* validates it.

Wherever a _pid_ is taken, so is a JVM's main class or jar, as a glob that fits
exactly one. A _glob_ is a shell's, in which names with brackets, such as byte[]
and [lock \*], may also be typed as they are shown.

# RECORD FLAGS

*-o* _file_
	The recording, by default perf.data. An earlier one is kept as _file_.old.

*-e* _event_,...
	What to sample; may be repeated. *cpu*, the default, is cycles, or else
	cpu-clock. *wall*[=_time_] is all of each thread's time, running or waiting.
	*lock* is waits for locks, and what their holders did. *alloc*[=_size_] is
	allocated bytes, and *live* those that have survived a collection and are
	still there; both need JDK 11. *all* is all of these. Each takes CPU samples
	too; where perf is not installed or not allowed, all but *cpu* go on without.
	Any other name is an event of *perf record*.

*-F* _hz_, *-a*
	As for *perf record*. The default rate is 999 Hz; with stack copies it is
	lowered on more than eight processors, and is 199 Hz with *-p* or
	*--stacks dwarf*.

*--stacks* fp|dwarf
	Follow frame pointers, or copy stacks and leave the JVM's flags alone. The
	default is dwarf, except with *-p* for a JVM that keeps frame
	pointers. The copies are unwound and dropped before *record* ends.

*--flame*[=_file_]
	Also write the page, by default flame.html.

*--agent* _options_, *--perf-arg* _argument_
	More options for the agent, and one more argument for perf. Both repeat.

# MONITOR FLAGS

*-p* _pid_, *--match* _glob_
	Only this JVM, or those with such a main class or jar. Both repeat.

*-e* _event_,..., *-F* _hz_, *--agent* _options_
	As for *record*. The default is cpu at 49 Hz.

*--every* _time_
	The length of a period, by default 60 seconds.

*--keep* _time_, *--max-size* _size_
	Delete its own packs at this age (7d), and the oldest above this size in all (2G).

*--endpoint* _url_, *--label* _key_=_value_
	Also send each pack, as *otlp* does; store a label in each. While the receiver is
	away, packs wait in the folder.

# REPORT FLAGS

*-i* _file_, *-o* _file_
	The input, by default perf.data, and the result. - is standard input or
	output. An input is a recording, a pack or a folder of packs. Several *-i*
	are summed, but of the event live only each process's latest counts.

*--pid* _pid_,..., *--thread* _glob_
	Only these processes or threads.

*--include* _glob_, *--exclude* _glob_
	Only stacks with, or without, a frame whose whole name fits; inlined frames
	and marks such as [lock X] count. Both repeat.

*--time* _start_,_end_
	Only this time. An end is left out, or is +3.5 from the start, -10m from the
	end, 16:15:10 in local time, or ISO 8601, also as logs print it. Or both are
	seconds as *perf script* prints them. Also 10%-50% and 10%/2.

*--base-time* _start_,_end_
	For *report*, *flame* and *fold*: compare with this time of *--base*, or else of the
	same input.

*--java-only*
	Count native, JVM and kernel frames for the Java method that called them, or
	else for [no Java frame].

*--by-process*
	Name the root by a JVM's main class or jar, and its pid.

*--event* _name_
	cpu, wall, lock, lock-holder, alloc, live, or an event of perf's. The default
	is the first that *record -e* named.

*--during* gc|contention
	Only samples inside those spans. *record* notes those of gc by itself; for
	contention, *events=* must have stored them.

*--weight* samples|period
	What a count is. The default is samples for cpu and perf's events, and for the
	others the period: nanoseconds or bytes.

*--by-thread*, *--signatures*, *--lines*, *--no-inline*
	Add the thread's name, parameters or lines; leave out inlined frames.

*--jit-dir* _dir_, *--symfs* _dir_, *--kallsyms* _file_
	Where the agent's files, native files and kernel symbols are.

# AGENT OPTIONS

Joined with commas, after *-agentpath:*_library_*=*, *--agent* or *attach* _pid_.

*dir=*_path_
	Write under this folder, not under $JITDUMPDIR/.debug/jit or ~/.debug/jit.

*names=jvm*, *perfmap*, *maxsize=*_size_, *quiet*
	Spell symbols as Linux's agent does; also keep /tmp/perf-PID.map; stop at
	this size (2G); print no start-up line.

*unwind*, *interpreter*
	Describe frames, for *--call-graph dwarf*; name interpreted frames. *record*
	sets these itself.

*wall*[=_time_], *lock*, *alloc*[=_size_], *live*, *pauses*
	Take the samples that *record -e* describes; note the collector's pauses.

*monitored*
	Keep a thread that renews the files when asked. *monitor* sets this itself.

*events=*_name_+...|all, *log*, *thread=*_glob_
	Store these JVMTI events; also print them; limit events, counts and points to
	threads with this name.

*count=*_method_+...|all
	Count entries exactly, into counts-PID.json.

*start=*_point_, *stop=*_point_, *hold=*_point_
	Switch sampling on or off, or park the thread. A point is enter:METHOD,
	exit:METHOD, line:METHOD:LINE, step:METHOD, throw:CLASS, catch:CLASS,
	read:CLASS.FIELD, write:CLASS.FIELD, load:CLASS or prepare:CLASS, with @N to
	act from the Nth time on.

# ENVIRONMENT

*COLUMNS*, *NO_COLOR*
	The width to which *report* and *annotate* fit their lines; no colour.

*OTEL_SERVICE_NAME*, *OTEL_RESOURCE_ATTRIBUTES*
	For *otlp* and *monitor*: attributes of each resource, unless *--label* sets them.

*OTEL_EXPORTER_OTLP_ENDPOINT*, *OTEL_EXPORTER_OTLP_HEADERS*
	For *otlp* and *monitor*: the receiver, and headers as _name_=_value_,... It also reads the
	variables that end in CERTIFICATE, CLIENT_CERTIFICATE, CLIENT_KEY, TIMEOUT and
	COMPRESSION, and the form of each for profiles.

# EXIT STATUS

0 on success, 1 on a failure, 2 on wrong usage. *record* -- _command_ returns the
command's own status.

# SEE ALSO

*perf-record*(1), *perf-report*(1), and the docs folder of the source.
