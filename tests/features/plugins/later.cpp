extern "C" [[gnu::visibility("default")]] int fccd_plugin_interface() {
    return 999;
}
