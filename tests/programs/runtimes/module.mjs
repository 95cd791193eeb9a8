function inModule() {
    globalThis.burn();
}
inModule();
