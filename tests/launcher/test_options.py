"""Options and variables are obeyed or refused."""

from harness import MPIEXEC, LauncherTest

SHOW = ["sh", "-c", 'echo "$PMI_RANK $A,$B"']


class Options(LauncherTest):
    def test_x_after_a_colon_belongs_to_that_program(self) -> None:
        lines = self.job("-x", "A=1", "-x", "B=b", "-n", 1, *SHOW, ":", "-x", "A=2", "-n", 1, *SHOW)
        self.assertEqual(lines, ["0 1,b", "1 2,b"])

    def test_variables_can_be_withheld(self) -> None:
        own = {"A": "a", "B": "b"}
        self.assertEqual(self.job("-genvnone", "-genvlist", "B", "-n", 1, *SHOW, env=own), ["0 ,b"])
        self.assertEqual(self.job("-genvexcl", "B", "-n", 1, *SHOW, env=own), ["0 a,"])
        self.assertEqual(self.job("-envnone", "-n", 1, *SHOW, ":", "-n", 1, *SHOW, env=own), ["0 ,", "1 a,b"])

    def test_tune_file_sets_variables(self) -> None:
        self.write("tune", '# comment\r\n-x "A=a b"\r\n\r\n-x B=lost\r\n')
        self.assertEqual(self.job("--tune", "tune", "-x", "B=b", "-n", 1, *SHOW), ["0 a b,b"])

    def test_config_file_has_whole_line_comments_and_continued_lines(self) -> None:
        self.write("programs", "\t# comment\r\n-n 1 \\\r\n  echo a#b\r\n\r\n-n 1 echo c")
        self.assertEqual(self.job("-configfile", "programs"), ["a#b", "c"])

    def test_no_value_overwrites_a_program(self) -> None:
        text = self.script("wrap.sh", 'exec "$@"').read_text()
        for option in ("-trace", "--trace", "-profile", "-outfile-pattern"):
            self.assert_failed(self.attempt(MPIEXEC, "-n", 1, option, "./wrap.sh", "true"), 2, "overwrite the program")
        self.assertEqual((self.folder / "wrap.sh").read_text(), text)

    def test_what_is_not_built_is_refused_by_name(self) -> None:
        for words in ("-soft 1:4", "-arch sparc", "--runtime-options autorestart"):
            self.assert_failed(self.attempt(MPIEXEC, *words.split(), "true"), 2, f"{words.split()[0]} would change")
        self.assert_failed(self.attempt(MPIEXEC, "--rank-by", "span", "true"), 2, "Cannot rank by")
        self.assert_failed(
            self.attempt(MPIEXEC, "--nooversubscribe", "-H", "localhost:1", "-n", 2, "true"), 2, "allows"
        )
        self.assert_failed(self.attempt(MPIEXEC, "true", env={"I_MPI_PIN_ORDER": "scatter"}), 2, "I_MPI_PIN_ORDER")
