package taskfarm.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConvertIT {
    @RegisterExtension
    final Farm farm = new Farm();

    @Test
    void aSlurmArrayRunsFromTheListAsItsCommentSays() {
        farm.write("my array.sh", """
            #!/bin/bash
            #SBATCH -J "fit it" --array=1-5:2,8%2   # a comment
            #SBATCH -c2 --mem-per-cpu 100 -t 90
            #SBATCH --output=%x_%3a.out --mail-type=END
            cd "$SLURM_SUBMIT_DIR"
            #SBATCH --mem=9T
            echo "$SLURM_ARRAY_TASK_ID of $SLURM_ARRAY_TASK_COUNT on $SLURM_CPUS_PER_TASK"; echo err >&2
            """);

        String list = farm.run("convert", "my array.sh").out();
        farm.write("jobs.txt", list);

        assertThat(list).contains("cores=2 mem=200M timeout=1h30m", "--limit 'fit it=2'", "#   - --mail-type=END");
        Farm.Result run = farm.bash(list.replaceFirst("(?s).*on one machine, use: ([^\n]*).*", "$1 -j 4"));
        assertThat(run.status()).isZero();
        assertThat(run.err()).doesNotContain("warning");
        assertThat(farm.bash("cat fit*").out())
                .isEqualTo("1 of 4 on 2\nerr\n3 of 4 on 2\nerr\n5 of 4 on 2\nerr\n8 of 4 on 2\nerr\n");
        assertThat(farm.exists("fit it_008.out")).isTrue();
    }

    @Test
    void aPbsArrayKeepsItsResourcesAndNoTwoTasksShareAFile() {
        farm.write("a.pbs", """
            #PBS -J 0-1
            #PBS -l walltime=1:00:00,select=1:ncpus=2:mem=1gb:ib=true
            #PBS -o out.txt -e e^array_index^
            cd $PBS_O_WORKDIR; echo $PBS_ARRAY_INDEX $NCPUS
            """);
        farm.bash("scheduler convert a.pbs >jobs.txt");

        assertThat(farm.read("jobs.txt")).contains("cores=2 mem=1G timeout=1h", "-l ib=true");
        assertThat(farm.run("jobs.txt", "--commands", "-j", "2").status()).isZero();
        assertThat(farm.bash("cat out.txt.0 out.txt.1 e0 e1").out()).isEqualTo("0 2\n1 2\n");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "-t 10|a.sh: it has no `#SBATCH --array`",
                "--array=S1,S2|a.sh:1: --array: `S1` is no index",
                "--array=0-99999999|limit of 10 million"
            })
    void aScriptThatIsNoArrayIsRefused(String directive, String message) {
        farm.write("a.sh", "#SBATCH " + directive + "\ntrue\n");

        assertThat(farm.run("convert", "a.sh"))
                .satisfies(result -> assertThat(result.status()).isEqualTo(2), result -> assertThat(result.err())
                        .contains(message));
    }
}
