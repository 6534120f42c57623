package cli_test

import (
	"testing"

	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

func TestATokenOnTheCommandLineBeatsBothOfItsVariables(t *testing.T) {
	t.Setenv("SLUGRING_URL", testcluster.Start(t, 1).Nodes[0].URL)
	t.Setenv("SLUGRING_TOKEN", "stale")
	t.Setenv("SLUGRING_TOKEN_FILE", savedAs(t, "stale", []byte("stale")))
	execute(t.Context(), t, "", "list", "--token", testcluster.AdminToken).expect(0)
	execute(t.Context(), t, "", "list", "--token-file", savedAs(t, "token", []byte(testcluster.AdminToken))).expect(0)
	execute(t.Context(), t, "", "list").expect(2, "keep one")
}

func TestASecretsFileOnTheCommandLineBeatsItsVariable(t *testing.T) {
	for flag, variable := range map[string]string{
		"--admin-token-file": "SLUGRING_ADMIN_TOKEN", "--cluster-secret-file": "SLUGRING_CLUSTER_SECRET",
	} {
		t.Run(flag, func(t *testing.T) {
			t.Setenv(variable, "left over from another cluster")
			// Only a node that goes to read the file can miss it.
			execute(t.Context(), t, "", "serve", "--listen=127.0.0.1:0", "--data-dir", t.TempDir(), flag, "missing").expect(1, flag+": open missing")
		})
	}
}

func TestAnExportsFormatBeatsTheVariableOfJSON(t *testing.T) {
	admin := adminOf(t, testcluster.Start(t, 1).Nodes[0])
	admin.run("shorten", "example.com", "--slug=a").expect(0)
	t.Setenv("SLUGRING_JSON", "true")
	admin.run("export").expect(0, `{"slug":"a"`)
	admin.run("export", "--format=csv").expect(0, "slug,shortUrl,")
	t.Setenv("SLUGRING_FORMAT", "csv")
	admin.run("export", "--json").expect(0, `{"slug":"a"`)
}
