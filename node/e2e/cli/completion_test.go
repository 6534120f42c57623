package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
	"github.com/slugring/slugring/node/internal/cli"
)

// completions returns the kind of answer and the candidates for the last word of a line.
func completions(t *testing.T, line string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if status := cli.Run(t.Context(), append([]string{"__complete"}, strings.Split(line, " ")...), nil, &stdout, &stderr); status != 0 || stderr.Len() > 0 {
		t.Errorf("completing %q gave %d: %s", line, status, &stderr)
	}
	var texts []string
	for row := range strings.Lines(stdout.String()) {
		text, _, _ := strings.Cut(strings.TrimSuffix(row, "\n"), "\t")
		texts = append(texts, text)
	}
	return strings.Join(texts, " ")
}

func TestCompletionKnowsCommandsFlagsAndTheirValues(t *testing.T) {
	for line, want := range map[string]string{
		"sho":                                 "words shorten show",
		"help key r":                          "words rotate revoke",
		"webhooks ro":                         "words rotate",
		"serve --no-":                         "words --no-anonymous",
		"serve --partit":                      "words",
		"serve --no-anonymous --alphabet ":    "words base62 base57",
		"serve --log-format=j":                "words --log-format=json",
		"serve --anonymous=f":                 "words --anonymous=false",
		"serve --data-dir ":                   "directories",
		"serve --tls-cert=":                   "files",
		"serve --backup-to ":                  "directories",
		"serve --slug-length ":                "words",
		"import --date-order ":                "words dmy mdy",
		"import --dry-run ":                   "files",
		"restore a b ":                        "files",
		"backup -- -":                         "files",
		"list -q --so":                        "words",
		"tags --pre":                          "words --prefix",
		"webhook add --events link.viral,l":   "words link.viral,link.created link.viral,link.updated link.viral,link.deleted link.viral,link.clicked link.viral,link.viral",
		"completion ":                         "words bash zsh fish",
		"version ":                            "words --help --json",
		"nonsense --unknown value --unknown=": "words",
	} {
		if got := completions(t, line); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
}

func TestANodeTakesEveryValueThatCompletionOffers(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	admin.run("shorten", "example.com", "--slug=a").expect(0)
	admin.run("team", "create", "sales").expect(0)
	for _, line := range []string{
		"edit a --redirect-status", "edit a --forward-query --query-mode", "stats a --interval", "stats a --where", "try a --system", "try a --device",
		"key create NEW --team sales --role", "webhook add " + node.URL + " --event",
	} {
		values := strings.Fields(completions(t, line+" "))[1:]
		if len(values) < 2 {
			t.Errorf("%q completes to %q", line, values)
		}
		for _, value := range values {
			admin.run(append(strings.Fields(strings.Replace(line, "NEW", value, 1)), strings.Replace(value, "=", "=de", 1))...).expect(0)
		}
	}
}

func TestCompletionAsksTheClusterForNames(t *testing.T) {
	t.Parallel()
	node := testcluster.Start(t, 1).Nodes[0]
	admin := adminOf(t, node)
	for _, line := range []string{
		"team create sales", "domain add brand.example", "key create ci", "user invite ada@example.com", "block add spam.example",
		"shorten example.com --slug offer --tag spring", "shorten example.com --slug other --domain brand.example",
		"shorten example.com --slug old", "delete old",
	} {
		admin.run(strings.Fields(line)...).expect(0)
	}
	hook := printed[client.Webhook](admin, "webhook", "add", node.URL, "--event=link.viral")
	for line, want := range map[string]string{
		"show @ of": "offer", "show @ --domain brand.example o": "other", "undelete @ ": "old", "bulk @ offer of": "offer",
		"list @ --tag a,s": "a,spring", "tags rename @ ": "spring", "shorten @ --team=": "--team=sales", "team add @ sales a": "ada@example.com",
		"domain file put @ b": "brand.example", "key revoke @ ": "ci", "block remove @ ": "spam.example", "cluster remove @ ": node.Name,
		"webhook test @ ": hook.ID, "settings @ keepE": "keepExpired=",
		"team create @ s": "", "domain add @ b": "", "user invite @ a": "", "shorten @ --slug o": "",
	} {
		got := completions(t, strings.Replace(line, "@", "--url "+node.URL+" --token="+testcluster.AdminToken, 1))
		if got != strings.TrimSpace("words "+want) {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
	expectEqual(t, completions(t, "show --url "+node.URL+" --token wrong o"), "words")
}

func TestCompletionCallsNobodyWithoutAToken(t *testing.T) {
	t.Setenv("SLUGRING_TOKEN", "")
	t.Setenv("SLUGRING_TOKEN_FILE", "")
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("it asked for %s", r.URL) }))
	defer server.Close()
	expectEqual(t, completions(t, "show --url "+server.URL+" "), "words")
}

// Each line is typed into a real shell, with a tab and then Enter. A stand-in for slugring records the words that it gets.
func TestTheTabKeyCompletesInEachShell(t *testing.T) {
	t.Parallel()
	const hostile = "z $(touch ran) 'b' \"c\" *"
	binary, node := testcluster.Binary(t), testcluster.Start(t, 1).Nodes[0]
	adminOf(t, node).run("shorten", "example.com", "--slug=de/katalog", "--tag=lang:de", "--tag=two words", "--tag", hostile).expect(0)
	typed := [][2]string{
		{"clus\tsta\t", "cluster|status"},
		{"serve --log-f\tj\t", "serve|--log-format|json"},
		{"export --format=j\t--js\t", "export|--format=jsonl|--json"},
		{"import lin\t", "import|links.csv"},
		{"serve --tls-cert=lin\t", "serve|--tls-cert=links.csv"},
		{"serve --data-dir dat\tx", "serve|--data-dir|data/x"},
		{"settings keepE\t90d", "settings|keepExpired=90d"},
		{"edit --title 'a b' de/k\t", "edit|--title|a b|de/katalog"},
		{"list --url " + node.URL + " --tag lang:\t", "list|--url|" + node.URL + "|--tag|lang:de"},
		{"list --tag \"two w\t", "list|--tag|two words"},
		{"list --tag z\t", "list|--tag|" + hostile},
	}
	for shell, setup := range map[string][]string{
		"bash": {"--norc", `eval "$(slugring completion bash)"`},
		"zsh":  {"--no-rcs", `autoload -U compinit; compinit -uD; eval "$(slugring completion zsh)"`},
		"fish": {"--no-config", `set fish_autosuggestion_enabled 0; slugring completion fish | source`},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			must(t, os.Mkdir(home+"/data", 0o700))
			must(t, os.WriteFile(home+"/links.csv", nil, 0o600))
			must(t, os.WriteFile(home+"/database", nil, 0o600))
			syscall.ForkLock.RLock() // a process forked while the file is open would make running it fail as busy
			err := os.WriteFile(home+"/slugring", fmt.Appendf(nil, "#!/bin/sh\ncase $1 in *complet*) exec %s \"$@\";; esac\nIFS='|'; printf '%%s\\n' \"$*\" >got\n", binary), 0o700)
			syscall.ForkLock.RUnlock()
			must(t, err)

			command := exec.Command(testcluster.Need(t, shell), setup[0], "-i")
			command.Dir = home
			command.Env = []string{"HOME=" + home, "PATH=" + home + ":" + os.Getenv("PATH"), "TERM=xterm", "SLUGRING_URL=" + node.URL, "SLUGRING_TOKEN=" + testcluster.AdminToken}
			terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 50, Cols: 200})
			must(t, err)
			go func() { _, _ = io.Copy(io.Discard, terminal) }()
			t.Cleanup(func() {
				_ = command.Process.Kill()
				_ = command.Wait()
				terminal.Close()
			})
			enter := func(keys string) (words string) {
				_, err := io.WriteString(terminal, keys+"\n")
				must(t, err)
				testcluster.Eventually(t, func() error {
					got, _ := os.ReadFile(home + "/got")
					var whole bool
					if words, whole = strings.CutSuffix(string(got), "\n"); !whole {
						return fmt.Errorf("%q has not run", keys)
					}
					return os.Remove(home + "/got")
				})
				return words
			}
			enter(setup[1] + "; slugring ready")
			for _, line := range typed {
				if got := enter("slugring " + line[0]); got != line[1] {
					t.Errorf("%q ran %q, want %q", line[0], got, line[1])
				}
			}
		})
	}
}
