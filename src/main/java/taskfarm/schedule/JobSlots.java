package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A slot for each serial. Only pages that hold a job take memory, so one record with a high serial costs little. */
final class JobSlots {
    private static final int PAGE = 4096;

    private @Nullable JobRecord[] @Nullable [] pages = {};
    private int size;
    private int lastSerial;

    int lastSerial() {
        return lastSerial;
    }

    @Nullable
    JobRecord get(int serial) {
        @Nullable JobRecord[] page = serial >= 0 && serial / PAGE < pages.length ? pages[serial / PAGE] : null;
        return page == null ? null : page[serial % PAGE];
    }

    /** A copy, in the order of their serials. */
    List<JobRecord> records() {
        List<JobRecord> records = new ArrayList<>(size);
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

    /** Into a slot that is empty. */
    void put(int serial, JobRecord record) {
        size++;
        reserve(serial);
        int index = serial / PAGE;
        if (index >= pages.length) {
            pages = Arrays.copyOf(pages, 2 * index + 1);
        }
        @Nullable JobRecord[] page = pages[index];
        if (page == null) {
            page = new JobRecord[PAGE];
            pages[index] = page;
        }
        page[serial % PAGE] = record;
    }

    void reserve(int serial) {
        lastSerial = Math.max(lastSerial, serial);
    }
}
