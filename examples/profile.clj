;; Profiles an expression from the Clojure REPL, and writes its flame graph:
;;
;;   $ clojure -cp /usr/local/share/java/flamefold.jar
;;   user=> (load-file "profile.clj")
;;   user=> (flamefold.repl/profile "sum.svg" (reduce + (map #(Math/sqrt %) (range 1e8))))
(ns flamefold.repl
  (:require [clojure.java.io :as io])
  (:import (flamefold Profiler)))

(defn profile-call
  "Calls f, writes the profile of that time to file, and returns f's value. The file's extension
  names the format. Options are those of flamefold's command line, such as \"--title\" \"Sum\"."
  [file f & options]
  (with-open [profiler (Profiler. (into-array String ["-F" "250"]))]
    (.start profiler)
    (let [value (f)]
      (.stop profiler)
      (.dump profiler (.toPath (io/file file)) ^"[Ljava.lang.String;" (into-array String options))
      value)))

(defmacro profile
  "Evaluates body under the profiler. Wrap a lazy sequence in doall, or its work comes too late."
  [file & body]
  `(profile-call ~file (fn [] ~@body)))
