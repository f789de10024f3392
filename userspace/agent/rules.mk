$(eval $(call program,$(PRIVATE)/ptsample-agent,userspace/agent))

# This test decides what becomes of new threads.
$(BUILD)/tests/unit/test_workers: override LDFLAGS += -Wl,--wrap=pthread_create
