package taskfarm.schedule;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A slot for each serial. Only pages that hold a job take memory, so one record with a high serial costs little. */
final class JobSlots {
    private static final int PAGE = 4096;

    private final List<@Nullable JobRecord @Nullable []> pages = new ArrayList<>();
    private int size;

    int size() {
        return size;
    }

    @Nullable
    JobRecord get(int index) {
        @Nullable JobRecord[] page = pages.get(index / PAGE);
        return page == null ? null : page[index % PAGE];
    }

    /** A copy, in the order of their serials. */
    List<JobRecord> records() {
        List<JobRecord> records = new ArrayList<>();
        for (@Nullable JobRecord[] page : pages) {
            for (int i = 0; page != null && i < PAGE; i++) {
                JobRecord record = page[i];
                if (record != null) {
                    records.add(record);
                }
            }
        }
        return records;
    }

    void put(int index, JobRecord record) {
        @Nullable JobRecord[] page = pages.get(index / PAGE);
        if (page == null) {
            page = new JobRecord[PAGE];
            pages.set(index / PAGE, page);
        }
        page[index % PAGE] = record;
    }

    void growTo(int slots) {
        size = Math.max(size, slots);
        while (pages.size() <= size / PAGE) {
            pages.add(null);
        }
    }
}
