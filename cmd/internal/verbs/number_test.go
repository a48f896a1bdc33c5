package verbs

import (
	"fmt"
	"strings"
	"testing"
)

func TestANumberThatIsRefusedSaysWhy(t *testing.T) {
	for text, want := range map[string]string{"99999999999": "too far from zero", "-99999999999": "too far from zero", "1.5": "whole number", "-1": "<nil>"} {
		if got := fmt.Sprint(new(number).Set(text)); !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want %q", text, got, want)
		}
	}
}
