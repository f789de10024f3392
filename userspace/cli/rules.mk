$(eval $(call program,$(BUILD)/bin/ptsample,userspace/cli))
