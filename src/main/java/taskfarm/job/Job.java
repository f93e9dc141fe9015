package taskfarm.job;

import java.util.List;

/**
 * A line of the job file. Under {@code --commands} the directory is {@code .} and the line is the one argument.
 *
 * @param serial from 1; given when a generation first sees the job, and kept when its line moves
 * @param directory as typed
 * @param file empty where the line has none
 * @param place the directory normalized, and relative to the job file's folder where it lies under it
 * @param command a digest of what the command line adds to the job's identity
 * @param logSuffixes how often {@code .SERIAL} follows FILE in the log's name, to keep it apart from other jobs' logs
 */
public record Job(
        int serial,
        int line,
        String directory,
        String file,
        List<String> arguments,
        Needs needs,
        String place,
        String command,
        int logSuffixes) {

    /** The log's name less its extension, as seen from the job's directory. */
    public String logStem() {
        return logSuffixes == 0 ? file : file + ("." + serial).repeat(logSuffixes);
    }

    public Job numbered(int newSerial, int newLogSuffixes) {
        return new Job(newSerial, line, directory, file, arguments, needs, place, command, newLogSuffixes);
    }

    /** This job with the line number, directory spelling and settings of {@code today}, which has the same identity. */
    public Job restated(Job today) {
        String spelled = directory.equals(today.directory) ? directory : today.directory;
        return new Job(serial, today.line, spelled, file, arguments, today.needs, place, command, logSuffixes);
    }

    /** Whether its one argument is all there is to it, as under {@code --commands}. */
    public boolean isCommand() {
        return directory.equals(".") && file.isEmpty() && arguments.size() == 1;
    }

    /** The job much as its line has it, less the settings. */
    public String asLine() {
        return asLine(directory);
    }

    /** The same with another spelling of the directory, such as a shortened one. */
    public String asLine(String shownDirectory) {
        if (isCommand()) {
            return arguments.get(0);
        }
        StringBuilder line =
                new StringBuilder(shownDirectory.length() + file.length() + 8).append(field(shownDirectory));
        if (!file.isEmpty()) {
            line.append(' ').append(field(file));
        }
        for (int i = 0; i < arguments.size(); i++) {
            line.append(i == 0 ? " -- " : " ").append(field(arguments.get(i)));
        }
        return line.toString();
    }

    private static String field(String text) {
        boolean plain = !text.isEmpty() && text.indexOf(' ') < 0 && text.indexOf('\t') < 0 && text.charAt(0) != '"';
        return plain ? text : '"' + text.replace("\"", "\"\"") + '"';
    }
}
