# docs/development.md describes the targets.

VERSION := 0.2.0
BUILD := build
PREFIX ?= /usr/local
CACHE = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/perf-jvm

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra
STRICT_WARNINGS := $(WARNINGS) -Werror -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wundef -Wvla -Wwrite-strings -Wimplicit-fallthrough
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

# Linux's agent has the same file name, so the SONAME, by which a second copy finds the first, must differ from it.
AGENT_SONAME := libperf-jvm-agent.so.1

# The JDK is looked for only when a recipe needs it: `make deps` may have just installed it.
JDK = $(or $(shell scripts/find-jdk),$(error a JDK is needed))
PROJECT_FLAGS = -std=gnu11 -D_GNU_SOURCE -I. -isystem "$(JDK)/include" -isystem "$(JDK)/include/linux" \
	-DPERF_JVM_VERSION='"$(VERSION)"' -DAGENT_SONAME='"$(AGENT_SONAME)"' -DPAGE_SCRIPT='"$(BUILD)/page.js"'
COMPILE = $(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(WARNINGS) $(CFLAGS) -fPIC -fvisibility=hidden

AGENT_SOURCES := libjvmti.c jvmti_agent.c $(wildcard agent/*.c agent/*/*.c) \
	$(addprefix base/,buffer.c clock.c descriptor.c error.c file.c free_space.c map.c range_map.c text.c) \
	$(addprefix format/,agent_options.c agent_request.c agent_trim.c allocations.c counters.c event_types.c java_names.c \
		main_name.c point.c renames.c sampling.c)
TOOL_SOURCES := $(wildcard $(addsuffix /*.c,cli capture capture/* report report/* profile profile/* format base))
SOURCES := $(sort $(AGENT_SOURCES) $(TOOL_SOURCES))
TOOL_LIBS := -lminizip -ldw -lelf -lzstd -lz -liberty -pthread

AGENT := $(BUILD)/libperf-jvmti.so
HEAP_AGENT := $(BUILD)/libperf-jvmti-heap.so
TOOL := $(BUILD)/perf-jvm
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# In `make -j deps test`, nothing may start before the packages are there.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

.PHONY: all agent install uninstall dist deb deps demo test test-long test-peers peer-tools unit-test sanitized
.PHONY: soak test-matrix test-programs sanitized-test sanitized-agent fuzz-test e2e-test e2e-short e2e-long lint strict bench clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(AGENT) $(TOOL)
agent: $(AGENT)

# With only `demo`, `all` or `install` beside it, it leaves out the large packages that testing needs.
deps:
	scripts/install-deps $(if $(filter-out deps all agent demo install deb release,$(MAKECMDGOALS))$(filter 1,$(words $(MAKECMDGOALS))),--all)

$(BUILD)/obj/%.o: %.c Makefile | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

# Some compilers fortify by default, and musl has none of the functions that this calls.
$(call objects,$(AGENT_SOURCES)): COMPILE += -U_FORTIFY_SOURCE

LIBC_STUBS := $(BUILD)/libc-stubs/list
$(LIBC_STUBS): scripts/build-libc-stubs Makefile | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@scripts/build-libc-stubs $(@D) $(CC) $(CFLAGS) >$@

# nodelete: JDK 17 and later unload the library after a failed attach, and a leftover callback would abort the JVM.
$(AGENT) $(HEAP_AGENT): $(call objects,$(AGENT_SOURCES)) $(LIBC_STUBS) agent/exports.map
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $(WRAPS) -shared $(filter %.o,$^) -o $@ -Wl,--as-needed @$(LIBC_STUBS) -pthread -ldl \
		-Wl,-soname,$(AGENT_SONAME),--version-script=agent/exports.map,-Bsymbolic,-z,nodelete,-z,now,-z,defs

# The page's modules become one script, in this order, so no two may declare the same name. `make lint` checks that.
PAGE_MODULES := $(patsubst %,report/page/%.js,memo data state store format dom pattern idle model rows bars bar_text \
	graph_drawing graph_view search_view time_drawing time_view table_view threads_view header_view main)

$(BUILD)/page.js: $(PAGE_MODULES) Makefile
	@mkdir -p $(@D)
	@sed -e '/^import /{' -e ':more' -e '/;$$/d' -e 'N' -e 'b more' -e '}' -e 's/^export //' $(PAGE_MODULES) >$@

$(call objects,report/flame.c): report/page/page.html report/page/page.css $(BUILD)/page.js

$(HEAP_AGENT): $(call objects,bench/heap_meter.c)
$(HEAP_AGENT): WRAPS := $(foreach name,malloc calloc realloc free strdup realpath asprintf,-Xlinker --wrap=$(name))

$(TOOL): $(call objects,$(TOOL_SOURCES))
	@echo "  LD  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(TOOL_LIBS)

$(BUILD)/internals.a: $(call objects,$(filter-out libjvmti.c agent/libc_stand_ins.c cli/%,$(SOURCES)))
	@rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/internals.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ -lcmocka $(TOOL_LIBS)

DATA = $(DESTDIR)$(PREFIX)/share
UNITS = $(DESTDIR)$(PREFIX)/lib/systemd/system

$(BUILD)/perf-jvm.1: packaging/perf-jvm.1.scd | $(AFTER_DEPS)
	@mkdir -p $(@D)
	scdoc <$< >$@

# perf-jvm looks for the agent in ../lib/perf-jvm, so an installed tree can be moved.
install: all $(BUILD)/perf-jvm.1
	install -D -m 755 $(TOOL) "$(DESTDIR)$(PREFIX)/bin/perf-jvm"
	install -D -m 644 $(AGENT) "$(DESTDIR)$(PREFIX)/lib/perf-jvm/libperf-jvmti.so"
	install -D -m 644 $(BUILD)/perf-jvm.1 "$(DATA)/man/man1/perf-jvm.1"
	install -D -m 644 packaging/perf-jvm.bash "$(DATA)/bash-completion/completions/perf-jvm"
	sed 's|/usr/local/|$(PREFIX)/|' packaging/perf-jvm-monitor.service | \
		install -D -m 644 /dev/stdin "$(UNITS)/perf-jvm-monitor.service"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/perf-jvm" "$(DESTDIR)$(PREFIX)/lib/perf-jvm/libperf-jvmti.so" \
		"$(DATA)/man/man1/perf-jvm.1" "$(DATA)/bash-completion/completions/perf-jvm" \
		"$(UNITS)/perf-jvm-monitor.service"
	[ ! -d "$(DESTDIR)$(PREFIX)/lib/perf-jvm" ] || rmdir "$(DESTDIR)$(PREFIX)/lib/perf-jvm"

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=perf-jvm-$(VERSION)/ -o $(BUILD)/perf-jvm-$(VERSION).tar.gz HEAD

deb: all $(BUILD)/perf-jvm.1
	rm -rf $(BUILD)/deb
	$(MAKE) -s install DESTDIR=$(BUILD)/deb/root PREFIX=/usr
	packaging/build-deb $(BUILD) $(VERSION)

demo: all
	@demo/run $(BUILD)

# On every core, unless -j says otherwise.
IN_PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc))

test: | $(AFTER_DEPS)
	@$(MAKE) $(IN_PARALLEL) unit-test e2e-short

test-long: | $(AFTER_DEPS)
	@$(MAKE) $(IN_PARALLEL) sanitized-test fuzz-test
	@$(MAKE) $(IN_PARALLEL) e2e-long

unit-test: $(UNIT_TESTS)
	@for test in $^; do $$test || exit 1; done

# One build serves the unit tests and the fuzzers.
sanitized: | $(AFTER_DEPS)
	@$(MAKE) -s BUILD=$(BUILD)/sanitized CC=clang CFLAGS="-O1 -gline-tables-only $(SANITIZERS) -fsanitize=fuzzer-no-link" test-programs

test-programs: $(UNIT_TESTS) $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c tests/seeds/*.c))

sanitized-test: sanitized
	@for test in $(UNIT_TESTS:$(BUILD)/%=$(BUILD)/sanitized/%); do $$test || exit 1; done

# gcc links a library against the sanitizers' shared runtimes, which the test can then preload into a JVM.
sanitized-agent: | $(AFTER_DEPS)
	@$(MAKE) -s BUILD=$(BUILD)/sanitized-agent CC=gcc CFLAGS="-O1 -g $(SANITIZERS)" agent

fuzz-test: $(TOOL) sanitized
	@tests/fuzz/run $(BUILD)/sanitized

$(BUILD)/tests/seeds/%: $(BUILD)/obj/tests/seeds/%.o $(BUILD)/internals.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(TOOL_LIBS)

$(BUILD)/tests/fuzz/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/internals.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ -o $@ $(TOOL_LIBS)

$(BUILD)/fixtures/built: $(shell find tests/java tests/fixtures -type f ! -name '*.gz') | $(AFTER_DEPS)
	@echo "  BUILD  the tests' programs"
	@tests/fixtures/build $(@D)

BROWSER_TOOLS := tests/browser/node_modules/.package-lock.json
$(BROWSER_TOOLS): tests/browser/package-lock.json | $(AFTER_DEPS)
	cd tests/browser && npm ci --silent --no-audit --no-fund --ignore-scripts

e2e-short: PART := --short
e2e-long: PART := --long
e2e-test e2e-long: sanitized-agent
e2e-test e2e-short e2e-long: all $(BROWSER_TOOLS) $(HEAP_AGENT) $(BUILD)/fixtures/built
	@tests/e2e/run $(PART) $(BUILD) $(ONLY)

# Without JDKS, these fetch those that .ci/run uses.
ON_ALL_JDKS = PAIRED= JDKS=$${JDKS-$$(for version in 21 8 11 25; do scripts/fetch-jdk $$version; done | xargs)}
SOAK_SECONDS ?= 600

soak: all $(BUILD)/fixtures/built
	@$(ON_ALL_JDKS) SOAK_SECONDS=$(SOAK_SECONDS) tests/e2e/run $(BUILD) each-jdk/soak.bats

test-matrix: all sanitized-agent $(BUILD)/fixtures/built $(HEAP_AGENT)
	@$(ON_ALL_JDKS) tests/e2e/run $(BUILD) each-jdk/

peer-tools: | $(AFTER_DEPS)
	@scripts/fetch-perf bullseye "$(CACHE)/debian-11"
	@scripts/fetch-perf trixie "$(CACHE)/debian-13"
	@scripts/fetch-samply "$(CACHE)/samply"
	@scripts/fetch-old-linux "$(CACHE)/glibc-2.17"
	@scripts/fetch-jdk 17.0.3 >/dev/null
	@scripts/fetch-jmh "$(CACHE)/jmh"
	@scripts/fetch-for-maven tests/e2e/peers/once/maven test "$(CACHE)/maven"
	@scripts/fetch-for-maven demo/tickets package "$(CACHE)/spring-boot"
	@scripts/fetch-jfr-readers "$(CACHE)/jfr-readers"
	@scripts/fetch-speedscope "$(CACHE)/speedscope"
	@scripts/build-collector "$(CACHE)/collector"

# The release comes after peer-tools, because both may install packages.
test-peers: all peer-tools $(BROWSER_TOOLS) $(BUILD)/fixtures/built
	@$(MAKE) --no-print-directory release ARCH=$$(uname -m)
	@tests/e2e/run --peers "$(CACHE)" $(BUILD) $(ONLY)

C_FILES = $(wildcard *.[ch] $(addsuffix /*.[ch],agent agent/* base bench capture capture/* cli format profile profile/* report report/* tests/*))
SHELL_FILES = $(shell grep -rlE --exclude-dir=node_modules '^.!/.*(sh|bats)$$' .ci bench demo packaging scripts tests)
OTHER_PROCESSOR = $(if $(filter aarch64,$(shell uname -m)),x86_64,aarch64)

lint: strict $(BROWSER_TOOLS) $(BUILD)/page.js $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
	clang-format --dry-run --Werror $(C_FILES) $(wildcard demo/*.java demo/*/*.java demo/*/src/*/*/*/*.java bench/*.java tests/java/*.java tests/java/*/*.java tests/fixtures/jfr/*.java report/*/*.js tests/browser/*.js tests/e2e/*/*.js bench/*.js)
	shellcheck -x $(SHELL_FILES)
	tests/browser/node_modules/.bin/eslint -c tests/browser/eslint.config.js report tests/browser/*.js tests/e2e/*/*.js bench
	node --check --input-type=module <$(BUILD)/page.js
	tests/browser/node_modules/.bin/tsc -p report/page
	scripts/check-includes
	scripts/check-agent $(patsubst %,$(BUILD)/strict/%/libperf-jvmti.so,gcc clang $(OTHER_PROCESSOR))

# Only gcc's warnings depend on optimisation.
STRICT := WARNINGS="$(STRICT_WARNINGS)" CFLAGS=-O2

# The source must compile without a warning with both compilers, and the agent also for the other processor and musl.
strict: | $(AFTER_DEPS)
	@$(MAKE) -s BUILD=$(BUILD)/strict/gcc CC=gcc $(STRICT) all
	@$(MAKE) -s BUILD=$(BUILD)/strict/clang CC=clang $(STRICT) CFLAGS=-O0 all
	@$(MAKE) -s BUILD=$(BUILD)/strict/$(OTHER_PROCESSOR) CC=$(OTHER_PROCESSOR)-linux-gnu-gcc $(STRICT) agent
	@$(MAKE) -s BUILD=$(BUILD)/strict/musl CC=musl-gcc $(STRICT) agent

# With the analyzer's default of 225,000 steps for a function, it takes three times as long.
TIDY_FLAGS := -Xclang -analyzer-config -Xclang max-nodes=60000

$(BUILD)/tidy/%.ok: % .clang-tidy $(filter %.h,$(C_FILES)) | $(AFTER_DEPS)
	@mkdir -p $(@D)
	@echo "  TIDY  $<"
	@clang-tidy --quiet $< -- $(PROJECT_FLAGS) $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

$(BUILD)/libmeter.so: bench/meter.c base/cleanup.h | $(AFTER_DEPS)
	@$(COMPILE) -shared $< -o $@

$(BUILD)/liballocation_meter.so: bench/allocation_meter.c base/cleanup.h base/clock.h | $(AFTER_DEPS)
	@$(COMPILE) -shared $< -o $@

$(BUILD)/day: $(call objects,bench/day.c) $(BUILD)/internals.a
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(TOOL_LIBS)

bench: all $(BUILD)/day $(BROWSER_TOOLS) $(HEAP_AGENT) $(BUILD)/libmeter.so $(BUILD)/liballocation_meter.so
	@bench/run $(BUILD) $(BENCH)

include packaging/release.mk
include tests/arm64/arm64.mk

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*.d $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
