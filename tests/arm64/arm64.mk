# The tests on an emulated arm64 machine. docs/development.md describes them.

.PHONY: test-arm64

test-arm64: all $(BUILD)/fixtures/built
	@$(MAKE) --no-print-directory release ARCH=aarch64
	@tests/arm64/run "$(CACHE)" $(BUILD) $(BUILD)/perf-jvm-$(VERSION)-linux-aarch64.tar.gz $(ONLY)
