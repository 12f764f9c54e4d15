extern "C" [[gnu::visibility("default")]] int llvm_status() { return 0; }
