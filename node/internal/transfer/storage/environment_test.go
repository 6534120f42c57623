package storage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMistypedCredentialsFileIsNotQuoted(t *testing.T) {
	const secret = "hunter2"
	file := filepath.Join(t.TempDir(), "credentials")
	t.Setenv("AWS_PROFILE", "ops")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	t.Setenv("AWS_CONFIG_FILE", file+".none")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for _, line := range []string{"aws_secret_access_key " + secret, "aws_secret_access_key =\n" + secret, "= " + secret, `"aws_secret_access_key = ` + secret} {
		if err := os.WriteFile(file, []byte("[ops]\naws_access_key_id = id\n"+line+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := new(firstCredentials).Retrieve()
		if err == nil || strings.Contains(err.Error(), secret) || !strings.Contains(err.Error(), "NAME = VALUE") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}
