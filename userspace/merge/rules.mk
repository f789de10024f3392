# The schema, as the bytes of a C array.
$(BUILD)/generated/schema.inc: userspace/merge/schema.sql
	@mkdir -p $(@D)
	$(call as_bytes,$<) > $@

$(BUILD)/obj/userspace/merge/build.o $(BUILD)/sanitized/userspace/merge/build.o: \
	$(BUILD)/generated/schema.inc
