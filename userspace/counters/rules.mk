$(eval $(call program,$(PRIVATE)/ptsample-events,userspace/counters))

all: $(patsubst userspace/counters/%,$(PRIVATE)/%,$(wildcard userspace/counters/groups/*.ini))
$(PRIVATE)/groups/%.ini: userspace/counters/groups/%.ini
	install -D -m 644 $< $@
