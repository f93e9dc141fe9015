package taskfarm.input;

import java.util.List;
import taskfarm.job.Needs;

/** What a line of the job file says. */
public record JobLine(int number, String directory, String file, List<String> arguments, Needs needs) {}
