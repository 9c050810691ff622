"""Starting daemons with each batch system's own command, against mocks that run them on this host."""

import os

from harness import MPIEXEC, LauncherTest

# As srun does, it gives its input to every task, starts them in an order of its own, and heeds its input variables.
SRUN = """
echo step >>"$STEPS"
env | grep -E '^(SRUN_|SLURM_(CPUS_PER_TASK|CPU_BIND|LABELIO))' >&2 && exit 1
for word; do case $word in --nodelist=*) nodes=${word#*=} ;; --*) ;; *) break ;; esac; shift; done
read -r input
for node in $(echo "$nodes" | tr , '\\n' | sort -r); do
  echo "$input" | sed "$TAMPER" | SLURM_LAUNCH_NODE_IPADDR=127.0.0.1 SLURMD_NODENAME=$node ON=$node "$@" &
done
wait
"""
WITHOUT_INPUT = 'ON=$1; shift; exec env -i PATH="$PATH" SLURM_LAUNCH_NODE_IPADDR=127.0.0.1 ON="$ON" "$@" </dev/null'
WITH_SHELL = 'exec env -i PATH="$PATH" ON="$1" sh -c "$2"'
WHERE = ["sh", "-c", "echo $PMI_RANK $ON $SLURM_CPUS_PER_TASK"]


class BatchSystems(LauncherTest):
    def setUp(self):
        super().setUp()
        self.environment.update(PATH=f"{self.folder}:{os.environ['PATH']}", HOME=str(self.folder))

    def slurm(self, **more):
        self.script("srun", SRUN)
        job = {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "c[1-3]", "SLURM_TASKS_PER_NODE": "1(x3)"}
        return job | {"STEPS": str(self.folder / "steps"), "TAMPER": ""} | more

    def test_slurm_gets_one_step_and_none_of_its_input_variables(self):
        env = self.slurm(SLURM_CPUS_PER_TASK="4", SRUN_CPUS_PER_TASK="4", SLURM_CPU_BIND="cores", SLURM_LABELIO="1")
        self.assertEqual(self.job(*WHERE, env=env), ["0 c1 4", "1 c2 4", "2 c3 4"])
        self.assertEqual((self.folder / "steps").read_text(), "step\n")

    def test_a_daemon_with_the_wrong_invitation_is_not_let_in(self):
        launcher = self.start(MPIEXEC, "touch", "started", env=self.slurm(TAMPER=r"s/\( [0-9]*\)\{4\}$/ 0 0 0 0/"))
        self.assertNotEqual(launcher.wait(), 0)
        self.assertFalse((self.folder / "started").exists())

    def test_pbs_passes_no_input_and_leaves_no_file(self):
        env = {"PBS_JOBID": "1", "PBS_NODEFILE": str(self.write("nodes", "a\nb\n"))}
        self.script("pbsdsh", f'[ "$1" = -h ] && shift && {WITHOUT_INPUT}')
        self.assertEqual(self.job(*WHERE, env=env), ["0 a", "1 b"])
        self.script("pbsdsh", "exit 1")
        self.script("pbs_tmrsh", WITHOUT_INPUT)
        self.assertEqual(self.job(*WHERE, env=env), ["0 a", "1 b"])
        self.assertEqual(list(self.folder.glob(".tutti*")), [])

    def test_lsf(self):
        self.script("blaunch", WITH_SHELL)
        env = {"LSB_JOBID": "1", "LSB_DJOB_HOSTFILE": str(self.write("nodes", "a\nb\n"))}
        self.assertEqual(self.job(*WHERE, env=env), ["0 a", "1 b"])

    def test_grid_engine(self):
        self.script("qrsh", f'[ "$1" = -inherit ] && shift && {WITH_SHELL}')
        hosts = self.write("nodes", "a 1 all.q@a UNDEFINED\r\n\r\nb\t2 all.q@b <NULL>\r\n")
        self.assertEqual(self.job(*WHERE, env={"PE_HOSTFILE": str(hosts)}), ["0 a", "1 b", "2 b"])

    def test_flux(self):
        self.script("flux", '[ "$*" = "getattr hostlist" ] && echo "f[1-2]"')
        env = {"FLUX_URI": "local:///nowhere", "TUTTI_LAUNCH_AGENT": str(self.script("agent", WITH_SHELL))}
        self.assertEqual(self.job(*WHERE, env=env), ["0 f1", "1 f2"])
