# The module behind `flamefold view`.
$(eval $(call module,terminal,$(wildcard render/terminal/module/*.c),ncursesw))
