from tests.docs.reference import main

main()
