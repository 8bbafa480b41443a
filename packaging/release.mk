# The tarball for any Linux, and its companion with the sources. docs/development.md describes both.

ARCH ?= $(shell uname -m)
SPELLING = $(shell echo '$(ARCH)' | tr A-Z a-z)
PROCESSOR = $(strip $(or $(if $(filter x86_64 x86-64 amd64 x64,$(SPELLING)),x86_64), \
	$(if $(filter aarch64 arm64,$(SPELLING)),aarch64), \
	$(error there is no release for ARCH=$(ARCH); choose x86_64 or aarch64)))
TRIPLET = $(PROCESSOR)-linux-gnu
RELEASE_NAME = perf-jvm-$(VERSION)-linux-$(PROCESSOR)
RELEASE_BUILD = $(BUILD)/release/$(PROCESSOR)

# A cross compiler looks in folders of its own before the sysroot, unless -isystem, -B and -L name the sysroot's.
RELEASE_CC = $(TRIPLET)-gcc --sysroot=$(RELEASE_BUILD)/sysroot \
	$(addprefix -isystem$(RELEASE_BUILD)/sysroot/usr/include,/$(TRIPLET) /) \
	$(addsuffix $(RELEASE_BUILD)/sysroot/usr/lib/$(TRIPLET),-B -L)

.PHONY: release release-sources

release: | $(AFTER_DEPS)
	@packaging/release/install-tools $(PROCESSOR)
	@packaging/release/fetch-sysroot $(PROCESSOR) "$(CACHE)/sysroot-$(PROCESSOR)"
	@mkdir -p $(RELEASE_BUILD)
	@ln -sfn "$(CACHE)/sysroot-$(PROCESSOR)" $(RELEASE_BUILD)/sysroot
	@$(MAKE) -s --no-print-directory BUILD=$(RELEASE_BUILD) CC="$(RELEASE_CC)" \
		TARBALL=$(BUILD)/$(RELEASE_NAME).tar.gz $(BUILD)/$(RELEASE_NAME).tar.gz

release-sources: release
	@packaging/release/pack-sources $(RELEASE_BUILD) $(BUILD)/$(RELEASE_NAME)-sources.tar

# --- The rest is for the make that `release` starts.
ifdef TARBALL

SYSROOT := $(BUILD)/sysroot
# libdw's archive also needs lzma and bz2. A warning means a function that needs glibc's shared libraries at run time.
STATIC_LIBS := $(TOOL_LIBS) -llzma -lbz2
STATIC_LINK = $(CC) $(LDFLAGS) -static -Wl,--fatal-warnings,-Map=$@.map

$(call objects,$(SOURCES)): $(SYSROOT)/packages

# The tarball carries these two objects, so that a user can link the programs with other libraries.
$(BUILD)/perf-jvm.o: $(call objects,$(TOOL_SOURCES))
	$(CC) -r -nostdlib $^ -o $@

# Its version is in its usage text, where perf-jvm reads it.
$(BUILD)/jattach.o: $(SYSROOT)/packages
	@echo "  CC  jattach"
	$(CC) $(CFLAGS) -w -r -nostdlib $(SYSROOT)/jattach/src/posix/*.c -o $@ \
		-DJATTACH_VERSION="\"$$(dpkg-parsechangelog -l $(SYSROOT)/jattach/debian/changelog -S Version | cut -d- -f1)\""

$(BUILD)/static/%: $(BUILD)/%.o packaging/release.mk
	@mkdir -p $(@D)
	@echo "  LD  $@"
	$(STATIC_LINK) $< -o $@ $(if $(filter perf-jvm,$*),$(STATIC_LIBS))

$(TARBALL): $(BUILD)/static/perf-jvm $(BUILD)/static/jattach $(AGENT) $(BUILD)/perf-jvm.1 packaging/perf-jvm.bash \
		packaging/perf-jvm-monitor.service packaging/daemonset.yaml $(wildcard packaging/release/* docs/*) README.md CHANGELOG.md LICENSE
	packaging/release/pack $(BUILD) $(TRIPLET) "$(STATIC_LIBS)" $@
	@echo "  TAR  $@"

endif
