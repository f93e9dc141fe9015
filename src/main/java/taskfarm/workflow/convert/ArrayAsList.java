package taskfarm.workflow.convert;

import java.io.IOException;
import java.io.Writer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import taskfarm.input.JobFile;
import taskfarm.job.Needs;
import taskfarm.os.PathNames;
import taskfarm.os.Shell;
import taskfarm.os.Units;
import taskfarm.os.UserError;

/** Writes a job array as a list for {@code --commands}: a line for each task, which runs the script as it is. */
public final class ArrayAsList {
    /** In an output file's name: SLURM's {@code %a} and its kin, and PBS's words for the index. */
    private static final Pattern FIELD = Pattern.compile(
            "%(\\d{0,2})([%AajJxuNnst])|\\^array_index\\^|\\$\\{?PBS_(ARRAYID|ARRAY_INDEX|JOBID|JOBNAME)}?");

    private final ArrayScript script;
    private final ArrayRequest request;
    private final String name;

    public ArrayAsList(ArrayScript script) {
        this.script = script;
        this.request = new ArrayRequest(script);
        this.name = request.name.isEmpty() ? PathNames.lastPart(script.name()) : request.name;
        // A value that the batch system takes may be one that no job can have, and the script is where to mend it.
        try {
            JobFile.syntax(".", true, Needs.NONE).parse(sharedSettings() + " -- true", 1);
        } catch (UserError mistake) {
            throw mistake.at(script.name());
        }
    }

    public void writeTo(Writer out) throws IOException {
        for (String line : comment()) {
            out.write(("# " + line).stripTrailing() + "\n");
        }
        String settings = sharedSettings();
        String program = program();
        BitSet indexes = request.indexes;
        for (int index = indexes.nextSetBit(0); index >= 0; index = indexes.nextSetBit(index + 1)) {
            out.write(settings);
            for (String variable : indexVariables()) {
                out.write(" env=" + variable + "=" + index);
            }
            out.write(" -- " + program + redirections(index) + "\n");
        }
    }

    private String sharedSettings() {
        return String.join(" ", settings().stream().map(ArrayAsList::field).toList());
    }

    private List<String> indexVariables() {
        return script.isSlurm() ? List.of("SLURM_ARRAY_TASK_ID") : List.of("PBS_ARRAY_INDEX", "PBS_ARRAYID");
    }

    private List<String> comment() {
        List<String> run = new ArrayList<>(List.of("jobs.txt", "--commands", "--keep-going"));
        if (request.throttle > 0) {
            run.addAll(List.of("--limit", name + "=" + request.throttle));
        }
        String submitOptions = Shell.join(request.submitOptions) + (request.time == null ? " --time 10m" : "");
        List<String> lines = new ArrayList<>(List.of(
                "The " + Units.count(request.indexes.cardinality(), "task") + " of the job array " + script.name()
                        + ". Save this as jobs.txt, and run it from this directory:",
                "    scheduler submit " + Shell.join(run) + " " + submitOptions.strip(),
                request.time == null
                        ? "Give --time a task's usual run time."
                        : "Add --time with a task's usual run time, or the batch job is sized for the time limit of each.",
                "Inside an allocation, or on one machine, use: scheduler " + Shell.join(run)));
        List<String> left = notCarriedOver();
        lines.add(left.isEmpty() ? "Every directive was carried over." : "Not carried over:");
        left.forEach(line -> lines.add("  - " + line));
        return lines;
    }

    private List<String> notCarriedOver() {
        List<String> left = new ArrayList<>();
        if (!request.dropped.isEmpty()) {
            left.add(String.join(", ", request.dropped) + "; give what the whole batch job needs with --batch-option");
        }
        if (script.hasLateDirectives()) {
            left.add("the directives below the first command, which the batch system ignores too");
        }
        if (request.nodes > 1) {
            left.add("each task had " + request.nodes
                    + " nodes; for an MPI program, write ranks=N on each line, with cores= and mem= for one rank");
        }
        if (uses("\\bsrun\\b")) {
            left.add("srun would start a step of the whole allocation; remove it, or give an MPI job ranks=N");
        }
        if (uses("SLURM_JOB_?ID|PBS_JOBID|SLURM_TMPDIR|\\$\\{?TMPDIR")) {
            left.add(
                    "all tasks share the batch job's id and its TMPDIR; put the index into names that must differ, or use --scratch");
        }
        if (uses("(?m)^(\\w+=[\"']?\\$\\{?[1-9]|.*\"\\$@\")")) {
            left.add("the script seems to take arguments; add them after its name on each line");
        }
        if (uses("PBS_NODEFILE|SLURM_(JOB_)?NODELIST")) {
            left.add("the list of nodes is that of the whole allocation");
        }
        if (!script.isSlurm() && request.directory.isEmpty() && !uses("(?m)^cd\\b")) {
            left.add("tasks start in this directory, and not in your home");
        }
        return left;
    }

    private List<String> settings() {
        List<String> settings = new ArrayList<>(List.of("name=" + name));
        add(settings, request.cores() > 1, "cores=" + request.cores());
        add(settings, request.bytes() > 0, "mem=" + exactly(request.bytes()));
        add(settings, request.gpus > 0, "gpus=" + request.gpus);
        Duration time = request.time;
        add(settings, time != null && !time.isZero(), "timeout=" + (time == null ? "" : Units.duration(time)));
        Map<String, Object> environment = new LinkedHashMap<>(request.variables);
        // A program that the script calls may share out its work by the array's size or its CPUs. The rest would only
        // crowd the line.
        variables().forEach((variable, value) -> {
            if (variable.matches("SLURM_ARRAY_.*|SLURM_CPUS_PER_TASK|NCPUS") || uses(variable + "\\b")) {
                environment.put(variable, value);
            }
        });
        indexVariables().forEach(environment::remove);
        environment.forEach((variable, value) -> settings.add("env=" + variable + "=" + value));
        return settings;
    }

    private Map<String, Object> variables() {
        Map<String, Object> values = new LinkedHashMap<>();
        if (script.isSlurm()) {
            values.put("SLURM_ARRAY_TASK_COUNT", request.indexes.cardinality());
            values.put("SLURM_ARRAY_TASK_MIN", request.indexes.nextSetBit(0));
            values.put("SLURM_ARRAY_TASK_MAX", request.indexes.length() - 1);
            values.put("SLURM_ARRAY_TASK_STEP", request.step);
            values.put("SLURM_JOB_NAME", name);
            List.of("SLURM_CPUS_ON_NODE", "SLURM_JOB_CPUS_PER_NODE")
                    .forEach(variable -> values.put(variable, request.cores()));
            List.of("SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE")
                    .forEach(variable -> values.put(variable, request.tasks));
            values.put("SLURM_CPUS_PER_TASK", request.cpusPerTask);
            values.put("SLURM_MEM_PER_NODE", request.bytes() >> 20);
            values.put("SLURM_MEM_PER_CPU", (request.bytes() / request.cores()) >> 20);
        } else {
            values.put("PBS_JOBNAME", name);
            List.of("NCPUS", "PBS_NUM_PPN", "PBS_NP").forEach(variable -> values.put(variable, request.cores()));
        }
        return values;
    }

    /** All of a task's command but its redirections. */
    private String program() {
        List<String> words = new ArrayList<>();
        String submitted = script.isSlurm() ? "SLURM_SUBMIT_DIR" : "PBS_O_WORKDIR";
        String arrayId = script.isSlurm() ? "SLURM_ARRAY_JOB_ID" : "PBS_ARRAY_ID";
        boolean moves = !request.directory.isEmpty();
        add(words, moves, "cd " + Shell.quote(request.directory) + " &&");
        add(words, uses(submitted), submitted + (moves ? "=$OLDPWD" : "=$PWD"));
        add(words, uses(arrayId), arrayId + "=" + jobId());
        words.add(Shell.join(script.interpreter()));
        words.add((moves && !script.name().startsWith("/") ? "\"$OLDPWD\"/" : "") + Shell.quote(script.name()));
        return String.join(" ", words);
    }

    private String redirections(int index) {
        String stdout = request.output.isEmpty() ? "" : " " + redirect(">", request.output, index, ".OU");
        if (request.joinsStderr || request.error.equals(request.output) || request.error.isEmpty()) {
            return stdout + (script.isSlurm() || request.joinsStderr || !request.error.isEmpty() ? " 2>&1" : "");
        }
        return stdout + " " + redirect("2>", request.error, index, ".ER");
    }

    /** Tasks that would all write one file get the index in its name, as they would overwrite each other. */
    private String redirect(String operator, String pattern, int index, String pbsSuffix) {
        StringBuilder word = new StringBuilder();
        boolean isOwn = pattern.equals("/dev/null");
        int copied = 0;
        for (Matcher field = FIELD.matcher(pattern); field.find(); copied = field.end()) {
            String kind = field.group(2) != null
                    ? field.group(2)
                    : Map.of("JOBID", "j", "JOBNAME", "x").getOrDefault(Objects.toString(field.group(3), ""), "a");
            String width = Objects.toString(field.group(1), "");
            word.append(field.start() == copied ? "" : Shell.quote(pattern.substring(copied, field.start())));
            word.append(
                    switch (kind) {
                        case "a" ->
                            "0"
                                            .repeat(Math.max(
                                                    0,
                                                    (width.isEmpty() ? 0 : Integer.parseInt(width))
                                                            - Integer.toString(index)
                                                                    .length()))
                                    + index;
                        case "A" -> jobId();
                        case "j", "J" -> jobId() + "_" + index;
                        case "x" -> Shell.quote(name);
                        case "u" -> "\"$USER\"";
                        case "N" -> "\"$HOSTNAME\"";
                        case "%" -> "%";
                        default -> "0";
                    });
            isOwn |= "ajJ".contains(kind);
        }
        word.append(copied == pattern.length() ? "" : Shell.quote(pattern.substring(copied)));
        return operator
                + word
                + (pattern.endsWith("/") ? Shell.quote(name) + "." + index + pbsSuffix : isOwn ? "" : "." + index);
    }

    /** Outside an allocation there is none. */
    private String jobId() {
        return script.isSlurm() ? "${SLURM_JOB_ID:-0}" : "${PBS_JOBID:-0}";
    }

    private boolean uses(String pattern) {
        return Pattern.compile(pattern).matcher(script.body()).find();
    }

    private static void add(List<String> words, boolean wanted, String word) {
        if (wanted) {
            words.add(word);
        }
    }

    private static String exactly(long bytes) {
        return bytes % (1 << 30) == 0 ? (bytes >> 30) + "G" : Math.max(1, bytes >> 20) + "M";
    }

    private static String field(String setting) {
        return setting.matches("[\\w=.,:/+@%-]+") ? setting : '"' + setting.replace("\"", "\"\"") + '"';
    }
}
