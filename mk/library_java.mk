# flamefold.jar, where there is a JDK 11 or later: that of JAVA_HOME, or else of the javac on PATH.
# Its native library is a copy of libflamefold that exports only the JNI functions.

JDK := $(or $(JAVA_HOME),$(patsubst %/bin/javac,%,$(realpath $(shell command -v javac))))
HAS_JDK := $(and $(wildcard $(JDK)/include/jni.h), \
	$(shell grep -sE '^JAVA_VERSION="(1[1-9]|[2-9][0-9])' "$(JDK)/release"))
JNI_INCLUDES := -isystem$(JDK)/include -isystem$(JDK)/include/linux
MODULE_INCLUDES += $(JNI_INCLUDES)
JAVA_SOURCES := $(wildcard src/library/java/flamefold/*.java)
JAVAC := $(JDK)/bin/javac -J-XX:TieredStopAtLevel=1 --release 11 -encoding UTF-8
JAR_ROOT := $(BUILD)/java
# As Java spells os.name and os.arch.
JAR_NATIVE := $(JAR_ROOT)/flamefold/Linux-$(subst x86_64,amd64,$(shell uname -m))
JAR_MODULES := $(shell pkg-config --exists cairo pangocairo fontconfig 2>/dev/null && echo $(JAR_NATIVE)/modules/cairo.so)

$(call objects,src/library/java/jni.c): MODULE_CFLAGS = $(JNI_INCLUDES)

# It is never unloaded, since its signal handler stays installed.
$(JAR_NATIVE)/libflamefold-jni.so: $(call objects,src/library/java/jni.c) $(LIBRARY_OBJECTS) src/library/java/jni.map
	$(Q)mkdir -p $(@D) && $(LINK) -shared -Wl,--strip-debug -Wl,-z,nodelete -Wl,-z,now \
		-Wl,--version-script=$(filter %.map,$^) -o $@ $(filter %.o,$^) $(LIBS)

$(JAR_NATIVE)/modules/%.so: $(BUILD)/modules/%.so
	$(Q)mkdir -p $(@D) && objcopy --strip-debug $< $@

$(JAR_ROOT)/flamefold/Profiler.class: $(JAVA_SOURCES)
	$(call say,JAVAC,src/library/java)
	$(Q)rm -f $(@D)/*.class && $(JAVAC) -d $(JAR_ROOT) $^

$(BUILD)/flamefold.jar: $(JAR_ROOT)/flamefold/Profiler.class $(JAR_NATIVE)/libflamefold-jni.so $(JAR_MODULES) \
		src/library/java/manifest.txt
	$(call say,JAR,$@)
	$(Q)$(JDK)/bin/jar -J-XX:TieredStopAtLevel=1 --create --file $@ --manifest $(filter %.txt,$^) \
		LICENSE -C $(JAR_ROOT) flamefold

# A JVM cannot load a sanitized library.
ifneq ($(if $(SANITIZE),,$(HAS_JDK)),)
all: $(BUILD)/flamefold.jar
$(eval $(call installs,$(BUILD)/flamefold.jar,share/java,644))
endif

.PHONY: lint-java
lint: lint-java
lint-java:
	$(Q)$(JAVAC) -Xlint:all -Xdoclint:all/protected -Werror -d $(BUILD)/lint-java $(JAVA_SOURCES)
	$(Q)checkstyle -c src/library/java/checkstyle.xml $(JAVA_SOURCES)
