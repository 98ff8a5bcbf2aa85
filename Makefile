# Each target installs the R packages that it lacks.
export R_LIBS := $(shell Rscript tools/library.R)$(if $(R_LIBS),:$(R_LIBS))
PACKAGES = Rscript tools/install-packages.R

.PHONY: demo test install document lint check bench clean

demo: install
	mkdir -p out
	Rscript tools/demo.R

test: install
	$(PACKAGES) testthat callr withr
	Rscript tools/test.R $(FILTER)

install:
	$(PACKAGES) Imports LinkingTo
	MAKEFLAGS=-j2 R CMD INSTALL .

document:
	$(PACKAGES) roxygen2
	Rscript tools/document.R

lint: install
	$(PACKAGES) 'lintr (>= 3.2.0)'
	Rscript tools/lint.R
	tools/lint-cpp.sh

# `make test` runs the tests, so the check leaves them out.
check:
	$(PACKAGES) Imports LinkingTo Suggests
	mkdir -p out
	cd out && rm -f kautocov_*.tar.gz && MAKEFLAGS=-j2 R CMD build ..
	cd out && MAKEFLAGS=-j2 R CMD check --no-manual --no-tests kautocov_*.tar.gz
	! grep -E '^Status:.*(ERROR|WARNING)' out/kautocov.Rcheck/00check.log

bench: install
	Rscript inst/bench/run.R $(FILTER)

clean:
	rm -rf out src/*/*.o src/*.so src/*.dll
