package taskfarm.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import taskfarm.job.Host;
import taskfarm.os.ProcFiles;
import taskfarm.os.Raw;
import taskfarm.os.ThisProcess;

class HostProbeTest {
    private static final long GIB = 1L << 30;

    @TempDir
    Path root;

    @BeforeEach
    void layOutAHost() throws IOException {
        write("proc/sys/kernel/hostname", "node7");
        write("proc/self/status", "Cpus_allowed:\tfff\nCpus_allowed_list:\t2-5,7-127");
        write("sys/devices/system/cpu/online", "0-7");
        write("sys/devices/system/node/node0/cpulist", "0-1");
        write("sys/devices/system/node/node2/cpulist", "2-3");
        write("sys/devices/system/node/node10/cpulist", "4-7");
        write("proc/meminfo", "MemTotal:       16777216 kB");
        write("proc/cpuinfo", "model\t\t: 85\nmodel name\t: Xeon\ncpu MHz\t\t: 2399.998\nflags\t\t: sse avx2");
    }

    @Test
    void thisHostAgreesWithTheSystemsOwnTools() throws IOException {
        Host host = HostProbe.probe(Map.of());
        String uname = Raw.of(
                new ProcessBuilder("uname", "-nm").start().getInputStream().readAllBytes());
        assertThat(host.name() + " " + host.arch()).isEqualTo(uname.trim());
        assertThat(ThisProcess.hostName()).isEqualTo(host.name());
        assertThat(host.cpus()).isPositive();
        assertThat(host.memory()).isPositive();
        assertThat(host.cpuFlags()).containsAnyOf("sse2", "asimd");
    }

    @Test
    void onlyTheCpusOfTheAffinityMaskCount() {
        Host host = probe("");
        assertThat(host)
                .extracting(Host::name, Host::cpus, Host::memory, Host::model, Host::mhz, Host::end)
                .containsExactly("node7", 5, 16 * GIB, "Xeon", 2400, null);
        assertThat(host.numaNodes()).containsExactly(List.of(2, 3), List.of(4, 5, 7));
        assertThat(host.cpuFlags()).containsExactlyInAnyOrder("sse", "avx2");
    }

    @Test
    void siblingsAreTheAllowedThreadsOfOneCore() throws IOException {
        for (int cpu = 0; cpu < 8; cpu++) {
            write("sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list", cpu / 2 * 2 + "-" + (cpu | 1));
        }

        assertThat(probe("").siblings()).containsExactly(List.of(2, 3), List.of(4, 5));
    }

    @Test
    void anArmHostHasFeaturesAndAHighestClock() throws IOException {
        write("proc/cpuinfo", "Features\t: fp asimd sve\nCPU implementer\t: 0x41\nCPU part\t: 0xd40");
        assertThat(probe("").mhz()).isZero();
        write("sys/devices/system/cpu/cpu2/cpufreq/cpuinfo_max_freq", "3100000");
        assertThat(probe("")).extracting(Host::model, Host::mhz).containsExactly("implementer 0x41 part 0xd40", 3100);
        assertThat(probe("").cpuFlags()).contains("sve");
    }

    @Test
    void theTightestVersion2GroupDecides() throws IOException {
        write("proc/self/cgroup", "0::/job/step");
        write("sys/fs/cgroup/job/cpu.max", "250000 100000");
        write("sys/fs/cgroup/job/step/cpu.max", "max 100000");
        write("sys/fs/cgroup/job/memory.max", "" + 2 * GIB);
        write("sys/fs/cgroup/job/step/memory.max", "max");
        assertThat(probe("")).extracting(Host::cpus, Host::memory).containsExactly(3, 2 * GIB);
    }

    @Test
    void theTightestVersion1GroupDecides() throws IOException {
        write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n3:memory:/job");
        write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000");
        write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
        write("sys/fs/cgroup/cpu/docker/cpu.cfs_quota_us", "-1");
        write("sys/fs/cgroup/cpu/docker/cpu.cfs_period_us", "100000");
        write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
        write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "" + GIB);
        assertThat(probe("")).extracting(Host::cpus, Host::memory).containsExactly(2, GIB);
    }

    @ParameterizedTest
    @CsvSource({
        "SLURMD_NODENAME=n1 SLURM_MEM_PER_NODE=4096, n1, 4",
        "SLURMD_NODENAME=n1 SLURM_MEM_PER_NODE=0, n1, 16",
        "SLURMD_NODENAME=n1 SLURM_MEM_PER_CPU=1024 SLURM_CPUS_ON_NODE=3, n1, 3",
        "SLURMD_NODENAME=n1 SLURM_MEM_PER_CPU=1024, n1, 5",
        "SLURM_MEM_PER_NODE=4096, node7, 16"
    })
    void slurmNamesTheHostAndGrantsItsMemory(String variables, String name, long gib) {
        assertThat(probe(variables)).extracting(Host::name, Host::memory).containsExactly(name, gib * GIB);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "''                                          | 0,1",
                "CUDA_VISIBLE_DEVICES=3,1                    | 3,1",
                "CUDA_VISIBLE_DEVICES=GPU-8f6c,MIG-a1        | GPU-8f6c,MIG-a1",
                "CUDA_VISIBLE_DEVICES=1,1,-1,0               | 1",
                "CUDA_VISIBLE_DEVICES=                       | ''",
                "CUDA_VISIBLE_DEVICES=NoDevFiles             | ''",
                "CUDA_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=5 | 0",
                "SLURM_JOB_GPUS=2,3 SLURM_JOB_ID=1           | 2,3",
                "SLURM_JOB_GPUS=2,3 SLURM_STEP_GPUS=3        | 3",
                "SLURM_JOB_ID=1                              | ''",
                "PBS_JOBID=1.server                          | ''"
            })
    void onlyGrantedGpusCount(String variables, String gpus) throws IOException {
        for (String device : List.of("nvidiactl", "nvidia-uvm", "nvidia2", "nvidia5")) {
            write("dev/" + device, "");
        }
        Host host = probe(variables);
        assertThat(String.join(",", host.gpus())).isEqualTo(gpus);
        assertThat(host.gpuVariable()).isEqualTo("CUDA_VISIBLE_DEVICES");
    }

    @ParameterizedTest
    @CsvSource({
        "'', ROCR_VISIBLE_DEVICES=0",
        "CUDA_VISIBLE_DEVICES=4 ROCR_VISIBLE_DEVICES=4, ROCR_VISIBLE_DEVICES=4",
        "HIP_VISIBLE_DEVICES=0 ROCR_VISIBLE_DEVICES=4, HIP_VISIBLE_DEVICES=0"
    })
    void amdGpusHaveTheirOwnVariables(String variables, String grant) throws IOException {
        write("dev/kfd", "");
        write("sys/class/kfd/kfd/topology/nodes/0/properties", "cpu_cores_count 8\nsimd_count 0");
        write("sys/class/kfd/kfd/topology/nodes/1/properties", "cpu_cores_count 0\nsimd_count 440");
        Host host = probe(variables);
        assertThat(host.gpuVariable() + "=" + String.join(",", host.gpus())).isEqualTo(grant);
    }

    @Test
    void gpusThatTheBatchSystemOnlyCountsAreTheFirstOnes() {
        Map<String, String> counted = Map.of("PBS_JOBID", "1.server");
        Map<String, String> named = Map.of("PBS_JOBID", "1.server", "CUDA_VISIBLE_DEVICES", "2,3");

        assertThat(HostProbe.probe(root.toString(), counted, 2).gpus()).containsExactly("0", "1");
        assertThat(HostProbe.probe(root.toString(), named, 2).gpus()).containsExactly("2", "3");
    }

    private Host probe(String variables) {
        Map<String, String> environment = new HashMap<>();
        for (String variable : ProcFiles.words(variables, " ")) {
            environment.put(variable.split("=", 2)[0], variable.split("=", 2)[1]);
        }
        return HostProbe.probe(root.toString(), environment, 0);
    }

    private void write(String name, String text) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        Files.writeString(root.resolve(name), text + "\n");
    }
}
