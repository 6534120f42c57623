package web

import "testing"

func FuzzAcceptLanguage(f *testing.F) {
	l, err := loadLanguages()
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{"", "*", "de-AT,en;q=0.5", "de_DE-u-co-phonebk;q=2", "x-a-b,i-klingon", "\xff;q=NaN"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, header []byte) {
		if _, err := l.choose(header).T("cluster.title"); err != nil {
			t.Fatalf("%q: %v", header, err)
		}
	})
}
