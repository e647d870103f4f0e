{{description}}
//
// Build and run each variant; run.sh does the same, and prints the readings side by side.
// On Windows the nvcc lines are the same, and variables are given with `set`.
{{commands}}
//
// Three parts follow: helpers, the kernel, and at the end the experiment itself.

{{includes}}

// ---- Helpers ----

namespace {{namespace}} {

{{helpers}}

}  // namespace {{namespace}}

{{kernels}}

// ---- The experiment ----

namespace {{namespace}} {

{{experiments}}

int run_variant(const std::string& variant) {
{{dispatch}}
    fputs("usage: repro VARIANT [FILE FOR THE READINGS]; the top of repro.cu lists each build's variants\n", stderr);
    return 2;
}

}  // namespace {{namespace}}

int main(int argc, char** argv) {
    if (argc > 2 && !({{namespace}}::readings = fopen(argv[2], "w"))) {
        perror(argv[2]);
        return 2;
    }
    return {{namespace}}::run_variant(argc > 1 ? argv[1] : {{default_variant}});
}
