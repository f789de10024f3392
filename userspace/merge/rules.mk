# The schema, as the bytes of a C array.
$(BUILD)/generated/schema.inc: userspace/merge/schema.sql
	@mkdir -p $(@D)
	$(call as_bytes,$<) > $@

$(call objects_of_every_build,userspace/merge/build.c): $(BUILD)/generated/schema.inc
