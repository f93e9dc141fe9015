package taskfarm.schedule;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import taskfarm.schedule.JobPlacement.Candidate;
import taskfarm.schedule.JobTree.WaitingJob;

/**
 * The hosts of an MPI job, with the ranks that each gets. The first host has the most.
 */
record RankLayout(Candidate candidate, Map<HostState, Integer> ranksByHost) {
    private record Offer(HostState host, int ranks) {}

    /**
     * Lays the job out on as few hosts as the size of those hosts allows, so it waits rather than be scattered over the
     * gaps of many. Among those it takes the fullest, which keeps whole hosts free for wider jobs. Null where it doesn't fit.
     */
    static @Nullable RankLayout of(Candidate candidate, List<HostState> hosts, Function<HostState, Resources> room) {
        Resources each = candidate.resources();
        int ranks = candidate.queue().needs.ranks();
        List<Offer> offers = new ArrayList<>();
        long offered = 0;
        for (HostState host : hosts) {
            int fitting = room.apply(host).holds(each);
            if (fitting > 0) {
                offers.add(new Offer(host, fitting));
                offered += fitting;
            }
        }
        if (offered < ranks) {
            return null;
        }
        offers.sort(Comparator.comparingInt(Offer::ranks));
        List<Offer> chosen = fewestAndFullest(offers, ranks);
        chosen.sort(
                Comparator.comparingInt((Offer offer) -> -offer.ranks()).thenComparingInt(offer -> offer.host().index));
        Map<HostState, Integer> ranksByHost = new LinkedHashMap<>();
        long smallest = Long.MAX_VALUE;
        int left = ranks;
        for (Offer offer : chosen) {
            ranksByHost.put(offer.host(), Math.min(left, offer.ranks()));
            left -= offer.ranks();
            smallest = Math.min(smallest, offer.host().capacity().holds(each));
        }
        return (chosen.size() - 1) * smallest < ranks ? new RankLayout(candidate, ranksByHost) : null;
    }

    WaitingJob waiting() {
        return candidate.waiting();
    }

    /** What it takes of the host. */
    Resources on(HostState host) {
        Integer ranks = ranksByHost.get(host);
        return ranks == null ? Resources.NONE : candidate.resources().times(ranks);
    }

    /** Takes, again and again, the smallest offer with which the largest of the others still make up the rest. */
    private static List<Offer> fewestAndFullest(List<Offer> ascending, int ranks) {
        int largest = ascending.size();
        long ofLargest = 0;
        while (ofLargest < ranks) {
            ofLargest += ascending.get(--largest).ranks();
        }
        List<Offer> chosen = new ArrayList<>();
        int next = 0;
        for (long left = ranks; largest < ascending.size(); largest++) {
            ofLargest -= ascending.get(largest).ranks();
            while (ascending.get(next).ranks() + ofLargest < left) {
                next++;
            }
            left -= ascending.get(next).ranks();
            chosen.add(ascending.get(next++));
        }
        return chosen;
    }
}
