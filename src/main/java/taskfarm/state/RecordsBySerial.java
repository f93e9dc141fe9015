package taskfarm.state;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import taskfarm.job.Job;
import taskfarm.job.Needs;

/**
 * A sparse array of jobs by serial. Only pages that hold a job take memory, so one record with a high serial costs
 * little. A page of a snapshot stays bytes until it is asked for, so {@code status} looks at few of a million jobs.
 */
final class RecordsBySerial {
    private static final int PAGE = 4096;
    private static final Job NO_JOB = new Job(0, 0, "", "", List.of(), Needs.NONE, "", "", 0);

    private @Nullable JobRecord[] @Nullable [] pages = {};
    private @Nullable Image[] unloaded = {};
    private List<FailureGroups.@Nullable Group> groupsOfImage = List.of();
    private int size;
    private int lastSerial;

    int lastSerial() {
        return lastSerial;
    }

    @Nullable
    JobRecord get(int serial) {
        @Nullable JobRecord[] page = serial >= 0 && serial / PAGE < pages.length ? page(serial / PAGE) : null;
        return page == null ? null : page[serial % PAGE];
    }

    /** A copy, in the order of their serials. */
    List<JobRecord> records() {
        List<JobRecord> records = new ArrayList<>(size);
        for (int index = 0; index < pages.length; index++) {
            @Nullable JobRecord[] page = page(index);
            for (int i = 0; page != null && i < PAGE; i++) {
                JobRecord record = page[i];
                if (record != null) {
                    records.add(record);
                }
            }
        }
        return records;
    }

    /** The serial must not have a record yet. */
    void put(int serial, JobRecord record) {
        size++;
        reserve(serial);
        int index = serial / PAGE;
        if (index >= pages.length) {
            pages = Arrays.copyOf(pages, 2 * index + 1);
        }
        @Nullable JobRecord[] page = page(index);
        if (page == null) {
            page = new JobRecord[PAGE];
            pages[index] = page;
        }
        page[serial % PAGE] = record;
    }

    void reserve(int serial) {
        lastSerial = Math.max(lastSerial, serial);
    }

    /** Covers all but the pages, each of which has an image of its own. */
    void walk(Image image, List<FailureGroups.@Nullable Group> groups) {
        for (int index = 0; index < unloaded.length; index++) {
            page(index); // Its image refers to the groups as they were.
        }
        groupsOfImage = groups;
        size = image.of(size);
        lastSerial = image.of(lastSerial);
    }

    void savePages(Image.Values values, Consumer<byte[]> out) {
        for (int index = 0; index <= lastSerial / PAGE; index++) {
            @Nullable JobRecord[] page = index < pages.length ? page(index) : null;
            Image image = new Image(values);
            if (page != null) {
                walk(image, index, page);
            }
            out.accept(image.saved());
        }
    }

    void loadPages(Image.Values values, List<byte[]> saved) {
        pages = new JobRecord[saved.size()][];
        unloaded = new Image[saved.size()];
        for (int index = 0; index < unloaded.length; index++) {
            unloaded[index] = saved.get(index).length == 0 ? null : new Image(values, saved.get(index));
        }
    }

    private @Nullable JobRecord @Nullable [] page(int index) {
        Image image = pages[index] == null && index < unloaded.length ? unloaded[index] : null;
        if (image != null) {
            @Nullable JobRecord[] page = new JobRecord[PAGE];
            walk(image, index, page);
            pages[index] = page;
            unloaded[index] = null;
        }
        return pages[index];
    }

    private void walk(Image image, int index, @Nullable JobRecord[] page) {
        JobRecord before = new JobRecord(NO_JOB);
        for (int i = 0; i < PAGE; i++) {
            JobRecord record = page[i];
            if (image.of(record != null)) {
                record = record == null ? new JobRecord(NO_JOB) : record;
                record.walk(image, index * PAGE + i, before, groupsOfImage);
                page[i] = record;
                before = record;
            }
        }
    }
}
