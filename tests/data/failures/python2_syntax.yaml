print:
  script: |
    cat >run.py <<'END'
    print "hello"
    END
    python3 run.py
  exit_code: 1
  errors: |2
      File "/stage/alice/job/run.py", line 1
        print "hello"
        ^^^^^^^^^^^^^
    SyntaxError: Missing parentheses in call to 'print'. Did you mean print(...)?
except:
  script: |
    cat >run.py <<'END'
    try:
        pass
    except ValueError, error:
        pass
    END
    python3 run.py
  exit_code: 1
  errors: |2
      File "/stage/alice/job/run.py", line 3
        except ValueError, error:
               ^^^^^^^^^^^^^^^^^
    SyntaxError: multiple exception types must be parenthesized
xrange:
  script: |
    cat >run.py <<'END'
    xrange(3)
    END
    python3 run.py
  exit_code: 1
  errors: |
    Traceback (most recent call last):
      File "/stage/alice/job/run.py", line 1, in <module>
        xrange(3)
        ^^^^^^
    NameError: name 'xrange' is not defined. Did you mean: 'range'?
