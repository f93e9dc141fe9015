package taskfarm.cli;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a tree is sown, and what of it stays at home. */
final class RemoteOptions {
    @Option(names = "--remote", paramLabel = "[USER@]HOST:DIR", description = "The folder to copy this directory to.")
    @Nullable
    String address;

    @Option(names = "--exclude", paramLabel = "GLOB", description = "Don't copy what matches, as in rsync; repeatable.")
    List<String> excludes = new ArrayList<>();
}
