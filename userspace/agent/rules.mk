$(eval $(call program,$(PRIVATE)/ptsample-agent,userspace/agent))
