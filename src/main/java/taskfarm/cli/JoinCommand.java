package taskfarm.cli;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import taskfarm.master.HostAllocation;
import taskfarm.os.ThisProcess;
import taskfarm.workflow.pool.Join;

@Command(mixinStandardHelpOptions = true, description = "Lend this host or allocation to a live run.")
final class JoinCommand implements Callable<Integer> {

    @Mixin
    RunLocation location = new RunLocation();

    @Option(names = "-j", paramLabel = "N", description = "N workers (default: one for each CPU that is granted).")
    @Nullable
    Integer workers;

    @Override
    public Integer call() {
        Console.stopWaitingForReaders();
        int count = RunArguments.inRange("-j", workers, 1, RunArguments.MAX_WORKERS);
        return new Join(Console.TERMINAL)
                .lend(
                        location.allowingFolder().handle(),
                        HostAllocation.find(ThisProcess.environment(), null, count, Console.TERMINAL));
    }
}
