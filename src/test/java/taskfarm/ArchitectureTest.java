package taskfarm;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.simpleName;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.Map.entry;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.GeneralCodingRules;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import taskfarm.job.Job;

/** Holds the table of packages in docs/architecture.md. */
class ArchitectureTest {
    /** For each package but cli, which may import all. */
    private static final Map<String, String> MAY_IMPORT = Map.ofEntries(
            entry("os", ""),
            entry("job", "os"),
            entry("input", "os job"),
            entry("state", "os job"),
            entry("schedule", "os job state"),
            entry("journal", "os job"),
            entry("protocol", "os job journal"),
            entry("mpj", "os protocol"),
            entry("process", "os job journal"),
            entry("batch", "os job"),
            entry("joblist", "os job input state schedule journal batch"),
            entry("client", "os job state journal protocol batch joblist"),
            entry("agent", "os job journal protocol mpj process batch"),
            entry("master", "os job input state schedule journal protocol mpj process batch joblist client agent"),
            entry("report", "os job state schedule journal client"),
            entry("workflow", "os job input state schedule journal protocol batch joblist client agent master report"),
            entry("api", "os job input state journal client workflow"));

    private static final JavaClasses MAIN = new ClassFileImporter()
            .importUrl(Job.class.getProtectionDomain().getCodeSource().getLocation());

    static Set<String> packages() {
        return MAY_IMPORT.keySet();
    }

    private static String[] patterns(String names) {
        return names.strip().replaceAll("\\w+", "taskfarm.$0..").split(" ");
    }

    @ParameterizedTest
    @MethodSource("packages")
    void importsOnlyWhatTheTableAllows(String name) {
        String[] allowed = patterns(name + " " + MAY_IMPORT.get(name));
        noClasses()
                .that()
                .resideInAnyPackage(patterns(name))
                .should()
                .dependOnClassesThat(resideInAPackage("taskfarm..").and(not(resideInAnyPackage(allowed))))
                .allowEmptyShould(true)
                .check(MAIN);
    }

    @Test
    void everyPackageIsInTheTable() {
        classes()
                .that()
                .resideInAPackage("taskfarm..")
                .should()
                .resideInAnyPackage(patterns("cli " + String.join(" ", packages())))
                .check(MAIN);
    }

    @Test
    void thePartsOfWorkflowFormNoCycle() {
        slices().matching("taskfarm.workflow.(*)").should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("taskfarm.(*)..").should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void onlyThePhaseDetectorJudgesALease() {
        classes()
                .that()
                .haveSimpleName("LeaseMonitor")
                .should()
                .onlyBeAccessed()
                .byClassesThat()
                .haveNameMatching(".*\\.(PhaseDetector|LeaseMonitor)(\\$.*)?")
                .check(MAIN);
    }

    @Test
    void onlyProcessImportsJna() {
        onlyImporter("taskfarm.process..", "com.sun.jna..");
    }

    @Test
    void onlyMpjImportsMpjExpress() {
        onlyImporter("taskfarm.mpj..", "mpi..", "mpjdev..", "mpjbuf..", "xdev..");
    }

    @Test
    void onlyCliPrintsOrExits() {
        noClasses()
                .that(resideInAPackage("taskfarm..")
                        .and(not(resideInAPackage("taskfarm.cli..")))
                        .and(not(simpleName("CallRunner"))))
                .should(GeneralCodingRules.ACCESS_STANDARD_STREAMS)
                .orShould()
                .callMethod(System.class, "exit", int.class)
                .orShould()
                .callMethod(Runtime.class, "exit", int.class)
                .orShould()
                .callMethod(Runtime.class, "halt", int.class)
                .check(MAIN);
    }

    @Test
    void decisionsNeedNoFileThreadOrClock() {
        noClasses()
                .that()
                .resideInAnyPackage(patterns("schedule state"))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.io..", "java.nio.file..", "java.nio.channels..", "java.net..")
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(Thread.class)
                .orShould()
                .callMethod(Instant.class, "now")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(MAIN);
    }

    private static void onlyImporter(String importer, String... library) {
        noClasses()
                .that()
                .resideOutsideOfPackage(importer)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(library)
                .check(MAIN);
    }
}
