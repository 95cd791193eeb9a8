# The systemd unit for always-on recording. It names the program by its installed path.

SYSTEMD_UNIT = $(DESTDIR)$(PREFIX)/lib/systemd/system/flamefold@.service

.PHONY: install-unit
install:: install-unit
install-unit:
	$(Q)sed 's|@BINDIR@|$(PREFIX)/bin|' packaging/flamefold@.service | \
		install -D -m 644 /dev/stdin "$(SYSTEMD_UNIT)"

uninstall::
	$(Q)rm -f "$(SYSTEMD_UNIT)"
