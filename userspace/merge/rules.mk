# The schema, as the bytes of a C array.
$(BUILD)/generated/schema.inc: userspace/merge/schema.sql
	@mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

$(BUILD)/obj/userspace/merge/build.o $(BUILD)/sanitized/userspace/merge/build.o: \
	$(BUILD)/generated/schema.inc
