package domains_test

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// The guide's package, certificates and single sign-on have tests of their own.
func TestTheGuideLeadsToABrandedDomainWithSignIn(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../../../docs/start.md")
	must(t, err)
	binary := testcluster.Binary(t)
	n := testcluster.Start(t, 1, "--base-url=https://links.example.com", "--no-anonymous").Nodes[0]
	slugring := func(arguments ...string) string {
		command := exec.Command(binary, arguments...)
		command.Env = []string{"SLUGRING_URL=" + n.URL, "SLUGRING_TOKEN=" + admin}
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("slugring %v: %v: %s", arguments, err, output)
		}
		return string(output)
	}

	help := slugring("serve", "--help")
	for _, variable := range regexp.MustCompile(`(?m)^SLUGRING_(\w+)=`).FindAllStringSubmatch(string(guide), -1) {
		if flag := "--" + strings.ToLower(strings.ReplaceAll(variable[1], "_", "-")); !regexp.MustCompile(flag + `[= ,\n]`).MatchString(help) {
			t.Errorf("serve has no flag %s", flag)
		}
	}
	var printed string
	for _, line := range regexp.MustCompile(`(?m)^slugring (.*)`).FindAllStringSubmatch(string(guide), -1) {
		printed += slugring(strings.Fields(line[1])...)
	}
	for path, want := range map[string]string{"/summer": "https://www.example.com/summer", "/": "https://www.example.com"} {
		if got := plainGet(t, strings.TrimPrefix(n.URL, "http://"), "go.example.com", path, "").Location(); strings.TrimSuffix(got, "/") != want {
			t.Errorf("%s leads to %q, want %s", path, got, want)
		}
	}
	invitations := regexp.MustCompile(`https://links\.example\.com/app/\S+`).FindAllString(printed, -1)
	if len(invitations) != 2 {
		t.Fatalf("the commands print %d invitations:\n%s", len(invitations), printed)
	}
	for i, want := range []string{`"admin":true`, `"role":"editor"`} {
		body := `{"token":"` + invitations[i] + `","password":"a long password"}`
		n.Do(request{Method: http.MethodPost, Path: "/api/v1/invitations/accept", Body: body}).Expect(t, http.StatusOK, want)
	}
}
